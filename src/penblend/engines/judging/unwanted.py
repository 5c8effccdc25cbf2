"""Which words a few pairs would take out: ridge regression from each word's own vector.

A probe of whole sentences cannot tell from ten pairs which word is in the way.
"""

from collections.abc import Sequence

import torch

from penblend.engines.sentence_encoder import SentenceEncoder
from penblend.metrics.words import words

_RIDGE, _FAINT, _PLAIN = 1.0, 0.35, 0.6  # the last two are scores that count as 0 and as 1


class Unwanted:
    def __init__(self, encoder: SentenceEncoder, pairs: Sequence[tuple[str, str]]) -> None:
        self._encoder = encoder
        kept = {word for _, new in pairs for word in _words(new)}
        seen = sorted(kept | {word for old, _ in pairs for word in _words(old)})
        vectors, gone = encoder(seen), torch.tensor([word not in kept for word in seen]).float()
        self._middle, self._usual = vectors.mean(0), gone.mean()
        rows = vectors - self._middle
        ridge = _RIDGE * torch.eye(rows.shape[1])
        self._weights = torch.linalg.solve(rows.T @ rows + ridge, rows.T @ (gone - self._usual))

    def __call__(self, texts: Sequence[str]) -> list[float]:
        """From 0 to 1, for each text's least wanted word."""
        parts = list(map(_words, texts))
        distinct = sorted({word for own in parts for word in own})
        scores = (self._encoder(distinct) - self._middle) @ self._weights + self._usual
        scaled = ((scores - _FAINT) / (_PLAIN - _FAINT)).clamp(0, 1)
        known = dict(zip(distinct, scaled.tolist(), strict=True))
        return [max(map(known.__getitem__, own), default=0) for own in parts]


def _words(text: str) -> list[str]:
    return [word for word in words(text) if word.isalnum()]
