"""Entropy and Jensen-Shannon divergence, in nats, and the variety of a pool of sentences."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from penblend.text.metrics.words import Words, ngrams


def entropy(counts: ArrayLike) -> float:
    values = np.asarray(counts, dtype=float)
    shares = values[values > 0] / values.sum()
    return float(-shares @ np.log(shares))


def jsd(first: ArrayLike, second: ArrayLike) -> float:
    p, q = (np.divide(counts, np.sum(counts)) for counts in (first, second))
    return max(entropy(p + q) - (entropy(p) + entropy(q)) / 2, 0)


class NgramPool:
    """Each measure takes a mask of the sentences to count, and depends on their number."""

    def __init__(self, sentences: Sequence[Words], n: int) -> None:
        numbers: dict[tuple[str, ...], int] = {}
        found = [
            (row, numbers.setdefault(gram, len(numbers)))
            for row, sentence in enumerate(sentences)
            for gram in ngrams(sentence, n)
        ]
        self._rows, self._grams = np.array(found, dtype=np.int64).reshape(-1, 2).T

    def distinct(self, chosen: NDArray[np.bool_]) -> float:
        counts = self._counts(chosen)
        return float(np.count_nonzero(counts) / max(counts.sum(), 1))

    def entropy(self, chosen: NDArray[np.bool_]) -> float:
        return entropy(self._counts(chosen))

    def _counts(self, chosen: NDArray[np.bool_]) -> NDArray[np.intp]:
        return np.bincount(self._grams[chosen[self._rows]])
