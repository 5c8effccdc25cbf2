"""Sentences as a classifier of words sees them."""

import math
from collections import Counter
from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.text.metrics.words import bare_words

_MOST_WORDS = 4000


def word_vectors(texts: Sequence[str]) -> Tensor:
    """Mark which of the commonest words each text has. A rarer word weighs more."""
    bags = [sorted(set(bare_words(text))) for text in texts]
    common = Counter(word for bag in bags for word in bag).most_common(_MOST_WORDS)
    places = {word: place for place, (word, _) in enumerate(common)}
    vectors = torch.zeros(len(texts), len(common))
    for vector, bag in zip(vectors, bags, strict=True):
        vector[[places[word] for word in bag if word in places]] = 1
    rarities = torch.tensor([1 + math.log(len(texts) / count) for _, count in common])
    return torch.nn.functional.normalize(vectors * rarities)
