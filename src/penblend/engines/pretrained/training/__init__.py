"""What the loop needs to fine-tune a pretrained model on pairs."""
