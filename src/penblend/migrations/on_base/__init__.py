"""Running saved models of `tiny` on a pretrained base. No recipe trains such a model."""
