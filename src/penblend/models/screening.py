"""Reasons not to trust a rewrite."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel
from torch import Tensor

from penblend.data.protected import Protected
from penblend.metrics.loops import loops
from penblend.models.coder import Coder

_FAITHFUL = 0.8  # the share of characters that a reconstruction must have in common
_SPARE_CHARACTERS = 30


def unreconstructed(coder: Coder, sources: Sequence[str], vectors: Tensor) -> list[bool]:
    return [
        Indel.normalized_similarity(source, decoded) < _FAITHFUL
        for source, decoded in zip(sources, coder.decode(vectors), strict=True)
    ]


def fault(source: str, candidate: str, protected: Protected) -> str:
    """Empty if the candidate is fit to be the answer."""
    if candidate == source:
        return "the model made no change"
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
