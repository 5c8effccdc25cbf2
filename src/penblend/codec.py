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
