"""Draw, filter and select. Knows no engine."""
