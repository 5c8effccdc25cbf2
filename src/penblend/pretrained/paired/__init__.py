"""The student of pairs, which rewrites in both directions."""
