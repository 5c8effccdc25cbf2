"""What Python users call: `train`, `load`, the `Model`, and `augment`."""
