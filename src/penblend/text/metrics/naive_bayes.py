"""A classifier of styles by their words, which is fitted in a moment."""

import math
from collections import Counter
from collections.abc import Iterable

from penblend.text.metrics.words import Words


class NaiveBayes:
    def __init__(self, styles: Iterable[Iterable[Words]]) -> None:
        self._counts = [Counter(w for words in style for w in set(words)) for style in styles]
        self._known = set().union(*self._counts)
        self._totals = [counts.total() + len(self._known) for counts in self._counts]

    def style_of(self, words: Words) -> int:
        known = sorted(self._known.intersection(words))
        nats = [
            sum(math.log((counts[word] + 1) / total) for word in known)
            for counts, total in zip(self._counts, self._totals, strict=True)
        ]
        return nats.index(max(nats))
