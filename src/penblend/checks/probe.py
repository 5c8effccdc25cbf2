"""How far a sentence has each style: ridge regression from its meaning and its words."""

import math
import zlib
from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Self

import torch
from torch import Tensor, nn

from penblend.checks.judge import StyleScale
from penblend.text.metrics.words import words

_BUCKETS = 2**13  # of words and pairs of words; part of the saved format
_RIDGE = 1.5


class StyleProbe(nn.Module):
    weights: Tensor  # [features, styles]

    def __init__(self, weights: Tensor) -> None:
        super().__init__()
        self.register_buffer("weights", weights)

    @classmethod
    def fitted(cls, styles: Sequence[Sequence[str]], vectors: Sequence[Tensor]) -> Self:
        """Fit each style's texts and their vectors. All count equally, and an empty one is 0."""
        rows, sizes = (
            torch.cat([*map(_features, styles, vectors)]),
            torch.tensor([*map(len, styles)]),
        )
        labels = torch.repeat_interleave(sizes)
        wanted = nn.functional.one_hot(labels, len(styles)).float()
        if (sizes > 0).sum() < 2:
            return cls(torch.zeros(rows.shape[1], len(styles)))
        ridges = _RIDGE * (sizes / sizes[sizes > 0].float().mean())[labels]
        weights = rows.T @ torch.linalg.solve(rows @ rows.T + ridges.diag(), wanted)
        scores = rows @ weights
        inside, others = (
            (scores * part).sum(0) / part.sum(0).clamp(min=1) for part in (wanted, 1 - wanted)
        )
        weights[-1] -= others
        return cls((weights / (inside - others).clamp(min=1e-3)).contiguous())

    def forward(self, texts: Sequence[str], vectors: Tensor) -> Tensor:
        """Score [texts, styles]: about 1 for a style's own sentences, and 0 for the others'."""
        return _features(texts, vectors) @ self.weights

    def scale(
        self, encode: Callable[[Sequence[str]], Tensor], weights: Sequence[float], is_claim: bool
    ) -> StyleScale:
        """Rank for a blend of the first styles. Only a claim, such as a sentiment, is judged."""

        def scores(_: Sequence[str], texts: Sequence[str]) -> list[float]:
            return (self(texts, encode(texts))[:, : len(weights)] @ torch.tensor(weights)).tolist()

        return StyleScale(scores, 0.5 if is_claim else -math.inf)


def _features(texts: Sequence[str], vectors: Tensor) -> Tensor:
    bags = torch.zeros(len(texts), _BUCKETS)
    for bag, tokens in zip(bags, map(words, texts), strict=True):
        terms = chain(tokens, map(" ".join, pairwise(tokens)))
        bag[[zlib.crc32(term.encode(errors="replace")) % _BUCKETS for term in terms]] = 1
    return torch.cat([vectors, nn.functional.normalize(bags), torch.ones(len(bags), 1)], 1)
