"""What a sentence autoencoder offers to code that works on its vectors."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from penblend.corpus.arguments import Vectors

if TYPE_CHECKING:
    from torch import Tensor


@runtime_checkable
class Codec(Protocol):
    @property
    def dim(self) -> int: ...

    def encode(self, texts: Sequence[str], /) -> Vectors: ...

    def decode(self, vectors: Vectors, /) -> list[str]: ...


@runtime_checkable
class Fingerprinted(Protocol):
    """Optional. A mapping can be saved only if its codec says which autoencoder it is."""

    @property
    def fingerprint(self) -> str: ...


@runtime_checkable
class Slotted(Protocol):
    """Optional. A vector starts with a row of slots, which a mapping can edit one by one.

    Each slot stands for a token, whatever its neighbours. Decoding skips a slot of zeros.
    """

    @property
    def slots(self) -> tuple[int, int]:
        """How many, which may be 0, and the width of each."""

    def continues_word(self, slots: Vectors, /) -> list[bool]:
        """For each of `slots` [n, width], whether its token is glued to the one before."""


@runtime_checkable
class Differentiable(Protocol):
    """Optional. With it, a mapping can be trained through the frozen decoder."""

    def token_loss(self, vectors: "Tensor", targets: Sequence[str], /) -> "Tensor":
        """The mean cross-entropy of the targets' tokens, with a gradient for `vectors`."""


# The rest are private: penblend's own models offer them, and no other codec needs to.


@runtime_checkable
class Bounded(Protocol):
    def _fitting(self, texts: Sequence[str], /) -> NDArray[np.bool_]:
        """Which of the texts are short enough for `encode`."""


@runtime_checkable
class Settling(Protocol):
    def _settled(self, vectors: "Tensor", /) -> "Tensor":
        """The vectors, with the part that sums up their slots made true of them again."""


@runtime_checkable
class Styled(Protocol):
    def _has_style_block(self) -> bool:
        """Whether a few of a vector's numbers were trained to hold its style."""


@runtime_checkable
class Ordered(Protocol):
    def _order_dims(self) -> int:
        """How many numbers, at a vector's end, only say in what order its words stand."""
