"""GMM-WAE on a pretrained causal model: the recipe `fluent`, for labelled sentences."""
