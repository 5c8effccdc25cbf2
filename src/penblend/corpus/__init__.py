"""Reading labelled data and pairs. Knows nothing of models."""
