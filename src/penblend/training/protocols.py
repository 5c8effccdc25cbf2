"""What a training run knows of the thing that it trains."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from torch import Tensor, nn

from penblend.protocols import Engine


class Validation(NamedTuple):
    losses: dict[str, float]
    scores: dict[str, float]
    samples: dict[str, str]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Pacing:
    learning_rate: float
    paces: Mapping[nn.Module, float]  # as `Loop` takes them
    epochs: int  # at most
    steps_an_epoch: int
    checkpoint_seconds: float
    closing_seconds: float = 0  # to get ready to rewrite, after the last step
    soap_matrices: frozenset[nn.Parameter] = frozenset()
    cpu_bfloat16: bool = False
    settling: Mapping[nn.Parameter, int] | None = None


class Trainable(Protocol):
    @property
    def engine(self) -> Engine: ...

    @property
    def objective(self) -> nn.Module:
        """Give the module that takes a batch and the progress, and returns losses by name."""

    @property
    def pacing(self) -> Pacing: ...

    def batch(self, turn: int) -> Any:
        """Give a named tuple that depends only on the seed and the turn."""

    def validate(self) -> Validation:
        """Score the held-out data, and bring the engine up to date with the objective's weights."""

    def unsaved_weights(self) -> dict[str, Tensor]:
        """Give those of the objective's weights, by name, that the engine does not keep."""

    def finish(self) -> None: ...
