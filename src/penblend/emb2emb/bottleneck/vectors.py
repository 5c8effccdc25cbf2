"""The sentence vectors of `bottleneck`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from penblend.corpus.arguments import Vectors
from penblend.corpus.spool import chunked
from penblend.emb2emb.bottleneck.decoder import Decoder
from penblend.emb2emb.codec import CodecDetails, check_lengths
from penblend.errors import PenblendError
from penblend.gmm_wae.gaussians import StylePrior
from penblend.gmm_wae.plane import Plane
from penblend.protocols import Point

_BATCH_ROWS = 128


class BottleneckVectors(CodecDetails):
    slots = 0, 0

    def __init__(self, decoder: Decoder, prior: StylePrior, longest: int) -> None:
        self._decoder, self._prior, self._longest = decoder, prior, longest
        self.order_dims = decoder.bridge.encoder.half_dim
        self.dim = 2 * self.order_dims

    def fitting(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        return self._lengths(texts) <= self._longest

    def encode(self, texts: Sequence[str]) -> Vectors:
        check_lengths(self._lengths(texts), self._longest)
        return self._starts(texts).numpy()

    def decode(self, vectors: Vectors) -> list[str]:
        return self._decoder.written(torch.from_numpy(vectors), self._longest)

    def between(self, first: str, last: str, count: int) -> list[str]:
        """The words move in a straight line, and their order fades out towards the middle.

        Given two orders at once, the decoder follows one of them, and writes that end again.
        """
        start, end = torch.from_numpy(self.encode([first, last]))
        shares = torch.linspace(0, 1, count + 2)[1:-1, None]
        line = torch.lerp(start, end, shares)
        line[:, -self.order_dims :] *= (2 * shares - 1).abs()
        return self.decode(line.numpy()) if count else []

    def continues_word(self, slots: Vectors) -> list[bool]:
        raise PenblendError("This model's vectors have no slots.")

    def token_loss(self, vectors: Tensor, targets: Sequence[str]) -> Tensor:
        return self._decoder.loss(vectors, *self._decoder.tokens(targets))

    def outlines(self) -> list[list[Point]]:
        return self._plane.outlines()

    def points(self, texts: Sequence[str]) -> list[Point]:
        return self._plane.points(self._starts(texts))

    @cached_property
    def _plane(self) -> Plane:
        return Plane.of(self._prior)

    def _lengths(self, texts: Sequence[str]) -> NDArray[np.int_]:
        rows = map(self._decoder.tokenizer.encode, chunked(texts))
        return np.array([len(row) for chunk in rows for row in chunk], int)

    def _starts(self, texts: Sequence[str]) -> Tensor:
        """Encode as much of each text as fits."""
        vectors = torch.empty(len(texts), self.dim)
        for start in range(0, len(texts), _BATCH_ROWS):
            rows = slice(start, start + _BATCH_ROWS)
            cut = (part[:, : self._longest + 1] for part in self._decoder.tokens(texts[rows]))
            vectors[rows] = self._decoder.bridge.encoder(*cut)
        return vectors
