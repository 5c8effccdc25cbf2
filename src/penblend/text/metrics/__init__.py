"""Measures of text. They know nothing of models and need no torch."""
