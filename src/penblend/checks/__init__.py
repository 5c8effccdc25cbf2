"""Judging candidates: exact guards, and then the verifier or else checks of words.

None of it knows an engine.
"""
