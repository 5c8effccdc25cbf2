"""The student of labelled sentences: GMM-WAE with a pretrained causal model as its decoder."""
