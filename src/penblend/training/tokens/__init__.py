"""A vocabulary that is fitted to the data, and rows of its tokens."""
