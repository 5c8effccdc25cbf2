"""Fine-tuning a pretrained model with low-rank adapters, whatever its task."""
