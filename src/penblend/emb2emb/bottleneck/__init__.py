"""The recipe `bottleneck`: a sentence in one vector, which a pretrained model reads back."""
