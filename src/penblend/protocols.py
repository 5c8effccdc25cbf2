"""What the pipelines and the training run know of an engine, and all that they know."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from penblend.corpus.arguments import Vectors
from penblend.corpus.corpus import Corpus
from penblend.corpus.styles.controls import Attributes
from penblend.corpus.styles.target import Target
from penblend.storage.config import ModelConfig, Run, Validated
from penblend.text.limits import MAX_CANDIDATES
from penblend.text.protected import Protected

if TYPE_CHECKING:
    from penblend.checks.ranker import Ranker
    from penblend.inference.downloads import Pinned

VectorMove = Callable[[Tensor], Tensor]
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
    also: str = ""  # the user's own instruction to a chat model

    def width(self, usual: int) -> int:
        """How many candidates to look for. Some of them will prove unsound, or alike."""
        spare = min(2 * self.wanted, MAX_CANDIDATES) if self.wanted > 1 else 1
        return self.candidates or (1 if self.protected is None else max(usual, spare))


class Candidate(NamedTuple):
    """A text with its log probability, which includes any bias that its search applied."""

    text: str
    logprob: float


class Refusal(NamedTuple):
    """A candidate that the pipeline did not accept, and why."""

    text: str
    reason: str


class Source(NamedTuple):
    """A text to rewrite, with the best candidate that earlier proposers had refused."""

    text: str
    refused: Refusal | None = None


class Proposal(NamedTuple):
    """One source's candidates, the likeliest first, or else any reason for having none."""

    candidates: list[Candidate]
    reason: str = ""


# It keeps no state for a later call. Every source `fits` the engine.
Proposer = Callable[[Sequence[Source]], list[Proposal]]


class Stage(NamedTuple):
    """A proposer, and how the pipeline is to treat it."""

    propose: Proposer
    folded: bool = False  # it reads and writes in the training text's case and spacing
    min_logprob: float = -math.inf  # a less likely candidate stands only if no other is found
    in_order: bool = False  # its likeliest is its best, so the rest are checked only if that fails
    finish: Callable[[str, str], str] | None = None  # it mends a (source, candidate)'s punctuation


@dataclass(frozen=True)
class Decoding:
    temperature: float = 0
    top_p: float = 1
    beam: int = 1
    generator: torch.Generator | None = None
    min_p: float = 0  # of the likeliest token's probability, below which none is drawn


@dataclass(frozen=True)
class ContentConstraints:
    """What a sample should say, besides having its style."""

    start: str = ""
    about: str = ""
    sentences: int = 1


class Draft(NamedTuple):
    text: str
    ended: bool  # rather than ran out of room
    penalty: float  # selection keeps the lowest


@dataclass(frozen=True)
class SamplingParams:
    decoding: Decoding
    constraints: ContentConstraints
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
    def takes_constraints(self) -> bool: ...

    @property
    def at_once(self) -> int:
        """How many samples it writes in some seconds. A longer run is streamed in such rounds."""

    @property
    def similarity_penalty(self) -> float:
        """The penalty that selection adds to a draft whose word pairs were all written already."""

    def surplus(self, target: Target) -> float:
        """The draws for each one that is kept, when selecting."""

    def draw(self, target: Target, count: int, params: SamplingParams) -> list[Draft]:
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

    def stages(self, request: Request) -> list[Stage]:
        """List the proposers, cheapest first, or refuse a request that none can serve."""

    def ranker(self, request: Request) -> "Ranker | None":
        """With none, the meaning is not checked, and the proposers' own order stands."""

    def student(self) -> "Engine":
        """Return the part that training made, which is all of it but for any chat model."""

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
    def base(self) -> "Pinned | None": ...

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

    def downloads(self, corpus: Corpus) -> "list[Pinned]":
        """List the pretrained models that training needs, besides the base."""

    def summary(self, corpus: Corpus) -> str:
        """Say in a sentence or two what will be made."""

    def prompted(self, corpus: Corpus) -> Engine:
        """Make the finished engine, where there is no base to train."""

    def taught(self, corpus: Corpus, teacher: TeacherOptions) -> TrainedPlan:
        """Choose or make the examples, and return what is left to train."""
