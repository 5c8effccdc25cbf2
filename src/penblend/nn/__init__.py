"""Tensors in, tensors out: networks, priors, penalties and search."""
