"""Scoring samples and rewrites, beside real text and copying."""
