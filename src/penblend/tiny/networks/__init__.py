"""Tensors in, tensors out: networks, penalties and search."""
