"""The words before a source that tell the model what is wanted of it."""

from bisect import bisect
from collections.abc import Mapping, Sequence

from rapidfuzz.distance import LCSseq

from penblend.text.metrics.words import words

_BACKWARD = "back"
# A control's steps, and the bounds between them. A short run could not learn finer ones.
_STEPS = {
    "length": (
        ("tiny", "half", "shorter", "short", "equal", "long", "longer"),
        (0.45, 0.65, 0.8, 0.94, 1.07, 1.3),
    ),
    "new": (("none", "few", "some", "more", "many", "most"), (0.01, 0.1, 0.2, 0.33, 0.55)),
}


def cue(backward: bool, values: Sequence[str], controls: Mapping[str, float]) -> str:
    """Word a request. The commonest one has an empty cue, and so costs no tokens."""
    steps = [
        names[bisect(bounds, controls[control])]
        for control, (names, bounds) in _STEPS.items()
        if control in controls
    ]
    return " ".join([_BACKWARD] * backward + [*values, *steps])


def measured_controls(source: str, rewritten: str) -> dict[str, float]:
    """Measure the rewrite's words over the source's, and the share of them that are new."""
    old, new = words(source), words(rewritten)
    return {
        "length": len(new) / max(len(old), 1),
        "new": 1 - LCSseq.similarity(old, new) / max(len(new), 1),
    }
