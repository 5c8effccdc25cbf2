"""All that the rest of penblend knows of an engine."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from penblend.codec import Vectors
from penblend.config import ModelConfig, Run, Validated
from penblend.corpus.corpus import Corpus
from penblend.limits import MAX_CANDIDATES
from penblend.styles.controls import Attributes
from penblend.styles.target import Target
from penblend.text.protected import Protected

VectorMove = Callable[[Tensor], Tensor]
IsSound = Callable[[str, str], bool]  # (source, candidate)
Point = list[float]


@dataclass(frozen=True)
class Request:
    """How to rewrite. `protected` is None for a plain pass, which neither ranks nor abstains."""

    target: Target
    origin: int | None  # the sources' style, if the user gave it
    strength: float
    candidates: int | None
    guidance: float
    protected: Protected | None
    mapping: VectorMove | None = None  # which then moves the vectors, in place of the target
    wanted: int = 1  # different rewrites of each source
    paraphrase: bool = False  # each source keeps its own style, in place of the target

    def width(self, usual: int) -> int:
        """How many candidates to look for. Some of them will prove unsound, or alike."""
        spare = min(2 * self.wanted, MAX_CANDIDATES) if self.wanted > 1 else 1
        return self.candidates or (1 if self.protected is None else max(usual, spare))


class Proposal(NamedTuple):
    """At least one candidate, or else the reason for none."""

    candidates: list[str]
    refusal: str = ""


class Verdict(NamedTuple):
    """Rewrites with their scores, best first; or else any reason for none."""

    scores: dict[str, float]
    refusal: str = ""


class Proposer(Protocol):
    def propose(self, sources: Sequence[str]) -> list[Proposal]:
        """Every source `fits` the engine."""


class Scorer(Protocol):
    def ranked(
        self, sources: Sequence[str], candidates: Sequence[Sequence[str]], is_sound: IsSound
    ) -> list[Verdict]:
        """The best of each source's sound candidates, in order. It may add mended ones."""


class Rewriter(Proposer, Scorer, Protocol):
    """Serves one request."""


@dataclass(frozen=True)
class Decoding:
    temperature: float = 0
    top_p: float = 1
    beam: int = 1
    generator: torch.Generator | None = None


@dataclass(frozen=True)
class Brief:
    """What a sample should say, besides having its style."""

    start: str = ""
    about: str = ""
    sentences: int = 1


class Draft(NamedTuple):
    text: str
    ended: bool  # rather than ran out of room
    misfit: float  # selection keeps the lowest


@dataclass(frozen=True)
class Manner:
    decoding: Decoding
    brief: Brief
    independent: bool  # a blend takes a separate draw from each Gaussian
    steered: bool


class Sampler(Protocol):
    @property
    def temperature(self) -> float:
        """Unless the user gives one."""

    @property
    def selects(self) -> bool:
        """Whether drawing too many and keeping the best is part of the recipe."""

    @property
    def blends(self) -> bool: ...

    @property
    def takes_a_brief(self) -> bool: ...

    @property
    def at_once(self) -> int:
        """How many samples it writes in some seconds. A longer run is streamed in such rounds."""

    @property
    def for_sameness(self) -> float:
        """The misfit that selection adds to a draft whose word pairs were all written already."""

    def surplus(self, target: Target) -> float:
        """The draws for each one that is kept, when selecting."""

    def draw(self, target: Target, count: int, manner: Manner) -> list[Draft]:
        """One batch, of about `count` or fewer."""

    def invents_a_word(self, text: str) -> bool: ...

    def was_trained_on(self, text: str) -> bool: ...


class VectorSpace(Protocol):
    """Sentence vectors. The arguments have been checked, and the texts fit unless it says not."""

    @property
    def dim(self) -> int: ...

    @property
    def slots(self) -> tuple[int, int]: ...

    @property
    def has_style_block(self) -> bool: ...

    @property
    def order_dims(self) -> int: ...

    def fitting(self, texts: Sequence[str]) -> NDArray[np.bool_]: ...

    def encode(self, texts: Sequence[str]) -> Vectors:
        """Refuses a text that is too long."""

    def decode(self, vectors: Vectors) -> list[str]: ...

    def between(self, first: str, last: str, count: int) -> list[str]:
        """Sentences on the way from one to the other. Refuses a text that is too long."""

    def continues_word(self, slots: Vectors) -> list[bool]: ...

    def settled(self, vectors: Tensor) -> Tensor: ...

    def token_loss(self, vectors: Tensor, targets: Sequence[str]) -> Tensor: ...

    def outlines(self) -> list[list[Point]]:
        """Each style's Gaussian on a plane."""

    def points(self, texts: Sequence[str]) -> list[Point]:
        """Texts of any length on that plane."""


class Engine(Protocol):
    """A trained model's parts. `sampler` and `vectors` are None where it has no such thing."""

    @property
    def config(self) -> ModelConfig: ...

    @property
    def summary(self) -> str:
        """A line for `inspect` and the card."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def attributes(self) -> Attributes: ...

    @property
    def passage_characters(self) -> int:
        """A text up to this long is best rewritten whole, and not sentence by sentence."""

    @property
    def sampler(self) -> Sampler | None: ...

    @property
    def vectors(self) -> VectorSpace | None: ...

    @property
    def writes(self) -> bool:
        """Whether it has a sampler, or will have when its training ends."""

    @property
    def rewrites(self) -> bool:
        """With no mapping."""

    @property
    def restyles(self) -> bool:
        """Whether it rewrites any text into a style, and so can blend and paraphrase too."""

    def fits(self, text: str) -> bool: ...

    def rewriter(self, request: Request) -> Rewriter:
        """Refuses a request that it cannot serve."""

    def files(self) -> dict[str, bytes]:
        """All but the config, by name."""

    def record(self, **fields: Any) -> None:
        """Change fields of the config."""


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
    def base(self) -> str | None: ...

    @property
    def settings(self) -> Validated: ...

    @property
    def learns_attributes(self) -> bool: ...


class TrainedPlan(Plan, Protocol):
    def start(self, corpus: Corpus, run: Run, deadline: float, device: str) -> Trainable: ...

    def resume(self, corpus: Corpus, engine: Engine, device: str) -> Trainable: ...


@runtime_checkable
class UntrainedPlan(Plan, Protocol):
    def build(self, corpus: Corpus) -> Engine: ...


@dataclass(frozen=True)
class Sitting:
    """A teacher's part in a run."""

    teacher: str | None  # a model's name or a server's URL, if the user gave one
    notebook: Path | None  # keeps its answers
    run: Run
    deadline: float  # of the whole run; with none left, only the kept answers are used


@runtime_checkable
class TaughtPlan(Plan, Protocol):
    def helpers(self, teacher: str | None) -> list[str]:
        """The pretrained models that teaching needs; none if it is turned off."""

    def taught(self, corpus: Corpus, sitting: Sitting) -> TrainedPlan: ...
