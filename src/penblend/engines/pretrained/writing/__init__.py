"""New sentences from a causal model, whether it is fine-tuned or prompted."""
