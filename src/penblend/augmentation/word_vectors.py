"""Sentences as a classifier of words sees them."""

import math
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.metrics.words import bare_words

_MOST_WORDS = 4000


def bag(text: str) -> set[str]:
    return set(bare_words(text))


class WordVectors:
    """A rarer word weighs more. Those that the real rows lack weigh nothing, in a last place."""

    def __init__(self, real: Sequence[str]) -> None:
        counts = Counter(word for text in real for word in sorted(bag(text)))
        common = counts.most_common(_MOST_WORDS)
        self._places = {word: place for place, (word, _) in enumerate(common)}
        rarities = [1 + math.log(len(real) / count) for _, count in common]
        self._weights = torch.tensor([*rarities, 0])

    def __call__(self, texts: Sequence[str]) -> Tensor:
        vectors = torch.zeros(len(texts), len(self._weights))
        for vector, text in zip(vectors, texts, strict=True):
            vector[[self._places.get(word, -1) for word in bag(text)]] = 1
        return torch.nn.functional.normalize(vectors * self._weights)
