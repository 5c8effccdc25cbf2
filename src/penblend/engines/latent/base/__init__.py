"""A frozen pretrained model that advises the default network."""
