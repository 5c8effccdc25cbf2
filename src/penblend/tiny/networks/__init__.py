"""Tensors in, tensors out: the slots, their editor, and the model that holds either network."""
