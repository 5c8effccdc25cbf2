"""Emb2Emb, over any `Codec`."""
