"""Sentences of two styles that happen to say nearly the same, as examples of a rewrite."""

from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein
from torch import Tensor

from penblend.engines.pretrained.asking.lessons import Lesson, Pair
from penblend.metrics.words import words

_SHOWN, _SHORTLIST = 10, 600
_FEWEST_WORDS, _LEAST_SHARED, _MOST_REPEATED = 6, 0.5, 0.4


def near_pairs(sources: Sequence[str], targets: Sequence[str], likeness: Tensor) -> list[Pair]:
    """`likeness` is [sources, targets]. The best come last, and no two are much alike."""
    cosines, nearest = likeness.max(1)
    rated = []
    for place in cosines.argsort(descending=True, stable=True)[:_SHORTLIST].tolist():
        pair = sources[place], targets[int(nearest[place])]
        old, new = map(words, pair)
        shared = Levenshtein.normalized_similarity(old, new)
        if _LEAST_SHARED <= shared < 1 and min(len(old), len(new)) >= _FEWEST_WORDS:
            rated.append((-shared - float(cosines[place]), pair, {*old, *new}))
    chosen: dict[Pair, set[str]] = {}
    for _, pair, used in sorted(rated, key=lambda row: row[:2]):
        if all(len(used & other) / len(used | other) < _MOST_REPEATED for other in chosen.values()):
            chosen[pair] = used
    return list(chosen)[:_SHOWN][::-1]


def turning(origin: str, target: str, pairs: Sequence[Pair]) -> Lesson:
    origin, target = (name.replace("_", " ") for name in (origin, target))
    return Lesson(
        f"Each original sentence is {origin}. Rewrite it so that all of it is {target}. Keep what "
        "it is about, and change as few words as you can.",
        pairs,
    )
