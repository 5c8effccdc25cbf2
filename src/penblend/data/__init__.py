"""Reading, splitting and tokenising text. Knows nothing of models and needs no torch."""
