"""Split, protect, propose, check, rank and splice. Knows no engine."""
