"""Strings in, strings out: the trained model and what it does."""
