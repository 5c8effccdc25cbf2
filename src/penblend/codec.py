"""What a sentence autoencoder offers to code that works on its vectors."""

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]  # [sentences, dim]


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
