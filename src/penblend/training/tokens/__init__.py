"""penblend's own vocabulary, and rows of its tokens."""
