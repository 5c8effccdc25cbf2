"""The latent engine's sentence vectors."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from penblend.emb2emb.codec import Vectors, check_lengths
from penblend.errors import PenblendError
from penblend.gmm_wae.loss import reconstruction
from penblend.gmm_wae.plane import Plane
from penblend.protocols import Point
from penblend.tiny.networks.slots import SlotNetwork
from penblend.tiny.parts import BATCH_ROWS, LatentParts
from penblend.tiny.rewriting.screening import without_invented_words
from penblend.training.tokens.rows import TokenRows
from penblend.training.tokens.sequences import pad


class LatentVectors:
    order_dims = 0

    def __init__(self, parts: LatentParts) -> None:
        self._parts, settings = parts, parts.config.settings
        self.dim = parts.autoencoder.dim
        self.slots = parts.autoencoder.content_dim // settings.slot, settings.slot
        self.has_style_block = len(parts.config.styles) > 1 and settings.prior == "styles"

    def fitting(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        return TokenRows(texts, self._parts.tokenizer).lengths <= self._parts.config.max_tokens

    def encode(self, texts: Sequence[str]) -> Vectors:
        parts = self._parts
        rows = parts.tokenizer.encode(texts)
        check_lengths(map(len, rows), parts.config.max_tokens)
        return parts.encode(rows).numpy()

    def decode(self, vectors: Vectors) -> list[str]:
        batches = torch.from_numpy(vectors).split(BATCH_ROWS)
        return [text for batch in batches for text in self._parts.decode(batch)]

    def between(self, first: str, last: str, count: int) -> list[str]:
        """Move the condition in a straight line, and cross the slots over a word at a time.

        On a straight line they would all change token together, half way.
        """
        parts, shares = self._parts, torch.linspace(0, 1, count + 2)[1:-1]
        start, end = torch.from_numpy(self.encode([first, last]))
        if not count:
            return []
        line = torch.lerp(start, end, shares[:, None])
        crossed = [_crossed(first, last, share) for share in shares.tolist()]
        crossed = np.where(self.fitting(crossed), np.array(crossed, object), first).tolist()
        content = parts.autoencoder.content_dim
        line[:, :content] = torch.from_numpy(self.encode(crossed))[:, :content]
        decoded = zip(crossed, self.decode(line.numpy()), strict=True)
        return [without_invented_words(old, new, parts.seen) for old, new in decoded]

    def continues_word(self, slots: Vectors) -> list[bool]:
        if not isinstance(network := self._parts.autoencoder.network(), SlotNetwork):
            raise PenblendError("This model's vectors have no slots.")
        tokens = network.nearest_tokens(torch.tensor(slots)[None])[0].tolist()
        return [self._parts.tokenizer.continues_word[token] for token in tokens]

    def settled(self, vectors: Tensor) -> Tensor:
        return self._parts.autoencoder.settled(vectors)

    def token_loss(self, vectors: Tensor, targets: Sequence[str]) -> Tensor:
        parts, model = self._parts, self._parts.autoencoder
        if model.content_dim or len(model.networks) > 1:
            raise PenblendError(
                f"Recipe {parts.config.recipe} gives no gradient through its decoder. Use dae."
            )
        decoder, tokens = model.network().decoder, pad(parts.tokenizer.encode(targets))
        return reconstruction(decoder, decoder(tokens, vectors), vectors, tokens)

    def outlines(self) -> list[list[Point]]:
        return self._plane.outlines()

    @torch.inference_mode()
    def points(self, texts: Sequence[str]) -> list[Point]:
        """Place the texts. One that is too long for the vector is placed by its start."""
        parts = self._parts
        rows = [row[: parts.config.max_tokens] for row in parts.tokenizer.encode(texts)]
        return self._plane.points(parts.autoencoder.split(parts.encode(rows))[1])

    @cached_property
    def _plane(self) -> Plane:
        return Plane.of(self._parts.autoencoder.prior)


def _crossed(first: str, last: str, share: float) -> str:
    """Take this share of `last`'s words, and then the rest of `first`'s."""
    old, new = first.split(), last.split()
    return " ".join(new[: round(share * len(new))] + old[round(share * len(old)) :]) or first
