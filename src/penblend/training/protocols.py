"""What a training run knows of the thing that it trains, and of the plan for it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

from torch import Tensor, nn

from penblend.corpus.corpus import Corpus
from penblend.inference.downloads import Pinned
from penblend.protocols import Engine
from penblend.storage.config import Run, Validated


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
    soaped: frozenset[nn.Parameter] = frozenset()
    cpu_bfloat16: bool = False
    settling: Mapping[nn.Parameter, int] | None = None


class Trainable(Protocol):
    @property
    def engine(self) -> Engine: ...

    @property
    def objective(self) -> nn.Module:
        """(batch, progress) -> losses by name."""

    @property
    def pacing(self) -> Pacing: ...

    def batch(self, turn: int) -> Any:
        """A named tuple that depends only on the seed and the turn."""

    def validate(self) -> Validation:
        """Also brings the engine up to date with the objective's weights."""

    def unsaved_weights(self) -> dict[str, Tensor]:
        """Those of the objective, by name, that the engine does not keep."""

    def finish(self) -> None: ...


class Plan(Protocol):
    """What is to be made of the data."""

    @property
    def recipe(self) -> str: ...

    @property
    def base(self) -> Pinned | None: ...

    @property
    def settings(self) -> Validated: ...

    @property
    def learns_attributes(self) -> bool: ...


class TrainedPlan(Plan, Protocol):
    def start(self, corpus: Corpus, run: Run, deadline: float, device: str) -> Trainable: ...

    def resume(self, corpus: Corpus, engine: Engine, device: str) -> Trainable: ...


@dataclass(frozen=True)
class TeacherOptions:
    """The chat model's part in a run."""

    cache: Path | None  # keeps its replies
    run: Run
    deadline: float  # of the whole run; with none left, only the kept replies are used
    device: str


@runtime_checkable
class TaughtPlan(Plan, Protocol):
    """A plan that first chooses or makes examples, with a chat model and the ranker's models."""

    def asks_teacher(self, corpus: Corpus) -> bool:
        """Say whether training itself needs the chat model."""

    def within(self, seconds: float, corpus: Corpus) -> "TaughtPlan":
        """Give this plan, or a quicker one if a CPU could not even start it in the time."""

    def downloads(self, corpus: Corpus) -> list[Pinned]:
        """List the pretrained models that training needs, besides the base."""

    def summary(self, corpus: Corpus) -> str:
        """Say in a sentence or two what will be made."""

    def prompted(self, corpus: Corpus) -> Engine:
        """Make the finished engine, where there is no base to train."""

    def taught(self, corpus: Corpus, teacher: TeacherOptions) -> TrainedPlan:
        """Choose or make the examples, and return what is left to train."""
