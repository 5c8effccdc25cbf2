"""The recipe `bottleneck`: a `Codec` of our own, whose vector a pretrained model reads back."""
