"""Faults that rule a rewrite out, whichever model wrote it."""

from penblend.text.metrics.loops import loops
from penblend.text.metrics.words import words
from penblend.text.protected import Protected

ALREADY_THERE = "it is in that style already"
NO_WORDS = "it has no words"
NO_CHANGE = "the model made no change"
GARBLED = "the rewrite would be garbled"
LOST_TERM = "the rewrite would lose a protected term"
WRONG_LENGTH = "the rewrite misses the length that was asked for"
_LENGTH_TOLERANCE = 0.25  # of the source's words
_SPARE_CHARACTERS = 80  # beyond twice the source's length, since a curt text may grow a lot
_ADDED_CHARACTERS = 120  # more again, in a style that adds a greeting and a sign-off


def fault(source: str, candidate: str, protected: Protected, adds: bool = False) -> str:
    """Name what is wrong with the candidate, or return "" if it is fit to be the answer."""
    if candidate == source:
        return NO_CHANGE
    if lost := protected.lost(source, candidate):
        return f"{LOST_TERM}: {lost[0]}"
    if (
        not any(map(str.isalpha, candidate))
        or len(candidate) > 2 * len(source) + _SPARE_CHARACTERS + adds * _ADDED_CHARACTERS
        or candidate.count("\ufffd") > source.count("\ufffd")
        or (loops(candidate) and not loops(source))
    ):
        return GARBLED
    return ""


def misses_length(source: str, candidate: str, ratio: float) -> bool:
    """Say whether the candidate is far from that ratio of the source's words."""
    size = len(words(source))
    return abs(len(words(candidate)) - ratio * size) > _LENGTH_TOLERANCE * size
