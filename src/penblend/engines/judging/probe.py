"""How far a sentence has each style: ridge regression from its meaning and its words."""

import zlib
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Self

import torch
from torch import Tensor

from penblend.engines.sentence_encoder import SentenceEncoder
from penblend.metrics.words import words

MOST_FITTED = 4000  # sentences

_BUCKETS = 2**13  # of words and pairs of words; part of the saved format
_RIDGE = 1.5


def features(texts: Sequence[str], vectors: Tensor) -> Tensor:
    """[texts, width]. `vectors` are a sentence encoder's."""
    bags = torch.zeros(len(texts), _BUCKETS)
    for bag, own in zip(bags, map(words, texts), strict=True):
        terms = chain(own, map(" ".join, pairwise(own)))
        bag[[zlib.crc32(term.encode(errors="replace")) % _BUCKETS for term in terms]] = 1
    return torch.cat([vectors, torch.nn.functional.normalize(bags), torch.ones(len(bags), 1)], 1)


class Probe:
    def __init__(self, weights: Tensor) -> None:
        """`weights` is [width, styles]."""
        self.weights = weights

    @classmethod
    def fitted(cls, styles: Sequence[Tensor]) -> Self:
        """From each style's features. Each style counts equally, and one with no rows scores 0."""
        rows, sizes = torch.cat(list(styles)), torch.tensor(list(map(len, styles)))
        labels = torch.repeat_interleave(sizes)
        wanted = torch.nn.functional.one_hot(labels, len(styles)).float()
        if (sizes > 0).sum() < 2:
            return cls(torch.zeros(rows.shape[1], len(styles)))
        ridges = _RIDGE * (sizes / sizes[sizes > 0].float().mean())[labels]
        weights = rows.T @ torch.linalg.solve(rows @ rows.T + ridges.diag(), wanted)
        scores = rows @ weights
        own, others = (
            (scores * part).sum(0) / part.sum(0).clamp(min=1) for part in (wanted, 1 - wanted)
        )
        weights[-1] -= others
        return cls((weights / (own - others).clamp(min=1e-3)).contiguous())

    def __call__(self, rows: Tensor) -> Tensor:
        """[rows, styles]: about 1 for a style's own sentences, and 0 for the others'."""
        return rows @ self.weights


def described(encoder: SentenceEncoder, texts: Sequence[str]) -> Tensor:
    return features(texts, encoder(texts))
