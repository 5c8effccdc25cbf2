"""What the loop needs to train an autoencoder."""
