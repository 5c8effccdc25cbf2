"""Among a label's drafts, those that add most to the rows that it has."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.text.metrics.words import bare_words

_MOST_ALIKE = 0.75  # shared words over all the words, of a new row and any other


class Rows:
    """It holds one label's rows, real and chosen, as sets of words and as vectors."""

    def __init__(self, texts: Sequence[str], vectors: Tensor) -> None:
        self._bags, self._vectors = [set(bare_words(text)) for text in texts], vectors

    def choose(self, texts: Sequence[str], vectors: Tensor, count: int) -> list[str]:
        """Take up to `count` texts, the furthest from any row first, and no near copy."""
        chosen: list[str] = []
        for place in (vectors @ self._vectors.T).amax(1).argsort(stable=True).tolist():
            bag = set(bare_words(texts[place]))
            if len(chosen) < count and not any(_alike(bag, old) for old in self._bags):
                chosen.append(texts[place])
                self._bags.append(bag)
                self._vectors = torch.cat([self._vectors, vectors[place, None]])
        return chosen


def _alike(first: set[str], second: set[str]) -> bool:
    return len(first & second) >= _MOST_ALIKE * len(first | second)
