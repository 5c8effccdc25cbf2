"""Reasons not to trust a rewrite, whichever engine wrote it."""

from penblend.metrics.loops import loops
from penblend.text.protected import Protected

NO_CHANGE = "the model made no change"

_SPARE_CHARACTERS = 30


def fault(source: str, candidate: str, protected: Protected) -> str:
    """Empty if the candidate is fit to be the answer."""
    if candidate == source:
        return NO_CHANGE
    if lost := protected.lost(source, candidate):
        return f"the rewrite would lose a protected term: {lost[0]}"
    if (
        not any(map(str.isalpha, candidate))
        or len(candidate) > 2 * len(source) + _SPARE_CHARACTERS
        or candidate.count("\ufffd") > source.count("\ufffd")
        or (loops(candidate) and not loops(source))
    ):
        return "the rewrite would be garbled"
    return ""
