"""Sentences, protected spans and differences. Knows nothing of models."""
