"""One training loop, and one file for each thing that it trains."""
