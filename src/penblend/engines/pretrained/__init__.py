"""A fine-tuned pretrained model that writes the whole sentence: the recipe `fluent`."""
