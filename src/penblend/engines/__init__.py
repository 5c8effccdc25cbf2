"""What writes the words, behind the protocols of `protocols`."""
