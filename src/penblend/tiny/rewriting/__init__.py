"""Candidates from a moved vector, and their ranking."""
