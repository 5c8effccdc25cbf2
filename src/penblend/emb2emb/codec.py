"""What a mapping asks of an autoencoder.

Slide "Framework overview": any Enc and Dec will do, so long as Dec(Enc(x)) is about x.
"""

from collections.abc import Iterable, Sequence
from typing import Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from penblend.corpus.arguments import Vectors
from penblend.errors import PenblendError


@runtime_checkable
class Codec(Protocol):
    """An autoencoder. To save a mapping it also needs `fingerprint`, a string that names it."""

    @property
    def dim(self) -> int: ...

    def encode(self, texts: Sequence[str], /) -> Vectors: ...

    def decode(self, vectors: Vectors, /) -> list[str]: ...


@runtime_checkable
class Slotted(Protocol):
    """Optional. A vector starts with a row of slots, which a mapping can edit one by one.

    Each slot stands for a token, whatever its neighbours. Decoding skips a slot of zeros.
    """

    @property
    def slots(self) -> tuple[int, int]:
        """Give their count, which may be 0, and the width of each."""

    def continues_word(self, slots: Vectors, /) -> list[bool]:
        """Say for each of `slots` [n, width] whether its token is glued to the one before."""


@runtime_checkable
class Differentiable(Protocol):
    """Optional. With it, a mapping can be trained through the frozen decoder."""

    def token_loss(self, vectors: Tensor, targets: Sequence[str], /) -> Tensor:
        """Give the mean cross-entropy of the targets' tokens, with a gradient for `vectors`."""


class CodecDetails:
    """penblend's models tell a mapping these things too. The defaults suit any other codec."""

    has_style_block = False  # whether a few of a vector's numbers were trained to hold its style
    order_dims = 0  # how many numbers, at a vector's end, only say in what order its words stand

    def fitting(self, texts: Sequence[str]) -> NDArray[np.bool_]:
        """Say which of the texts are short enough to encode."""
        return np.ones(len(texts), bool)

    def settled(self, vectors: Tensor) -> Tensor:
        """Bring the part of each vector that sums up its slots into line with them again."""
        return vectors


def details_of(codec: Codec) -> CodecDetails:
    """Take them from a `Model`, whose engine's vectors have the same members."""
    return getattr(codec, "_codec_details", CodecDetails())


def encoded(codec: Codec, texts: list[str]) -> Tensor:
    """Encode the texts, and check what the codec gave."""
    vectors = torch.from_numpy(np.array(codec.encode(texts), dtype=np.float32))
    if vectors.shape != (len(texts), codec.dim) or not vectors.isfinite().all():
        raise PenblendError(
            f"The codec's encode must give finite numbers of shape ({len(texts)}, {codec.dim}); "
            f"it gave shape {tuple(vectors.shape)}."
        )
    return vectors


def check_lengths(lengths: Iterable[int], longest: int) -> None:
    """Refuse a text of more tokens than one vector holds."""
    for number, length in enumerate(lengths, 1):
        if length > longest:
            raise PenblendError(
                f"Text {number} has {length} tokens, and this model's vector holds "
                f"{longest}. Split it, as rewrite and reconstruct do."
            )
