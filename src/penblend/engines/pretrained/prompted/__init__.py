"""A pretrained model that is shown a few examples, with no training: the recipe `prompted`."""
