"""All that a run knows of an engine: a recipe's plan, and the thing that the plan trains."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

from torch import Tensor, nn

from penblend.corpus.corpus import Corpus
from penblend.inference.downloads import Pinned
from penblend.protocols import Engine
from penblend.storage.config import Run, Validated
from penblend.training.loop import Optimisation
from penblend.training.workers import Workers


class Validation(NamedTuple):
    losses: dict[str, float]
    scores: dict[str, float]
    samples: dict[str, str]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Pacing:
    optimisation: Optimisation
    epochs: int  # at most
    steps_an_epoch: int
    checkpoint_seconds: float
    closing_seconds: float = 0  # to get ready to rewrite, after the last step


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


@dataclass(frozen=True)
class RunContext:
    """It tells a plan what was asked of a run, and where and until when the run takes place."""

    run: Run
    deadline: float  # by the monotonic clock
    device: str
    workers: Workers
    answers: Path | None  # the file that keeps a teacher's replies


@dataclass(frozen=True)
class Plan(ABC):
    """The defaults are those of a recipe that trains, and that has no use for a chat model."""

    recipe: str
    settings: Validated
    base: Pinned | None  # the pretrained model that is fine-tuned

    takes_chat_model = False  # and so can use a teacher, and descriptions of the styles

    @property
    def trains(self) -> bool:
        return True

    @property
    def learns_attributes(self) -> bool:
        return False

    @property
    def asks_teacher(self) -> bool:
        """Say whether training itself needs the chat model."""
        return False

    def within(self, seconds: float) -> Self:
        """Give this plan, or a quicker one if a CPU could not even start it in the time."""
        return self

    def downloads(self) -> list[Pinned]:
        """List the pretrained models that training needs."""
        return [self.base] if self.base else []

    def summary(self) -> str:
        """Say what will be made, if the recipe's name does not."""
        return ""

    def without_training(self, corpus: Corpus, device: str) -> Engine | None:
        """Make the finished engine, if the plan trains nothing."""
        return None

    @abstractmethod
    def start(self, corpus: Corpus, context: RunContext) -> Trainable:
        """Make a model that is ready for its first step."""

    @abstractmethod
    def resume(self, corpus: Corpus, engine: Engine, context: RunContext) -> Trainable:
        """Make a checkpoint's engine ready for its next step."""
