"""Among drafts that have the right label, those that add most to what the label has."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from penblend.metrics.words import words

_MOST_ALIKE = 0.75  # shared words over all the words, of a new row and any other
_FOR_NEW_WORDS, _ENOUGH_NEW_WORDS = 0.25, 3
_FOR_SURENESS = 2


class Candidate(NamedTuple):
    text: str
    sureness: float
    misfit: float


class Rows:
    """One label's rows, real and chosen, as sets of words."""

    def __init__(self, real: Iterable[str]) -> None:
        self._bags = list(map(_bag, real))
        self._known = set().union(*self._bags)

    def choose(self, candidates: Sequence[Candidate], count: int) -> list[str]:
        bags = {candidate: _bag(candidate.text) for candidate in candidates}
        left = [c for c in candidates if not any(_alike(bags[c], bag) for bag in self._bags)]
        chosen: list[str] = []
        while left and len(chosen) < count:
            best = max(left, key=lambda c: _worth(c, len(bags[c] - self._known)))
            chosen.append(best.text)
            self._bags.append(bags[best])
            self._known |= bags[best]
            left = [c for c in left if not _alike(bags[c], bags[best])]
        return chosen


def _worth(candidate: Candidate, new_words: int) -> float:
    novelty = _FOR_NEW_WORDS * min(new_words, _ENOUGH_NEW_WORDS)
    return novelty + _FOR_SURENESS * candidate.sureness - candidate.misfit


def _bag(text: str) -> set[str]:
    return {word for word in words(text) if any(map(str.isalnum, word))}


def _alike(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= _MOST_ALIKE * len(first | second)
