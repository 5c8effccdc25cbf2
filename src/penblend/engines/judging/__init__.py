"""Checking the meaning of candidate rewrites, and ranking them. Knows no engine."""
