"""Faults that rule a rewrite out, whichever model wrote it."""

from penblend.text.faults import Fault, Kind
from penblend.text.metrics.loops import loops
from penblend.text.metrics.words import words
from penblend.text.protected import Protected

_LENGTH_TOLERANCE = 0.25  # of the source's words
_SPARE_CHARACTERS = 80  # beyond twice the source's length, since a curt text may grow a lot
_ADDED_CHARACTERS = 120  # more again, in a style that adds a greeting and a sign-off


def fault(source: str, candidate: str, protected: Protected, adds: bool = False) -> Fault | None:
    """Name what is wrong with the candidate, or return None if it is fit to be the answer."""
    if candidate == source:
        return Fault(Kind.NO_CHANGE)
    if lost := protected.lost(source, candidate):
        return Fault(Kind.LOST_TERM, lost[0])
    if (
        not any(map(str.isalpha, candidate))
        or len(candidate) > 2 * len(source) + _SPARE_CHARACTERS + adds * _ADDED_CHARACTERS
        or candidate.count("\ufffd") > source.count("\ufffd")
        or (loops(candidate) and not loops(source))
    ):
        return Fault(Kind.GARBLED)
    return None


def misses_length(source: str, candidate: str, ratio: float) -> bool:
    """Say whether the candidate is far from that ratio of the source's words."""
    size = len(words(source))
    return abs(len(words(candidate)) - ratio * size) > _LENGTH_TOLERANCE * size
