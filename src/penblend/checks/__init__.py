"""The checks on a rewrite, and the ranker. They know no engine."""
