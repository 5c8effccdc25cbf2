"""What is asked of a text: styles, their weights and Gaussians, and attributes."""
