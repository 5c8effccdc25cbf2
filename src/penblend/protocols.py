"""What the pipelines know of an engine, and all that they know."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from penblend.corpus.arguments import Vectors
from penblend.corpus.glossaries import GlossarySource
from penblend.corpus.styles.controls import Attributes
from penblend.corpus.styles.target import Controls, Target
from penblend.storage.config import ModelConfig
from penblend.text.context import Context
from penblend.text.faults import Fault
from penblend.text.glossary import Glossary
from penblend.text.limits import MAX_CANDIDATES
from penblend.text.protected import Protected

VectorMove = Callable[[Tensor], Tensor]
Point = list[float]


@dataclass(frozen=True)
class Options:
    """What the user asked of `rewrite`, which explains each field. Every step reads this one."""

    to: str | None = None
    from_style: str | None = None
    strength: float = 1
    keep: str | Iterable[str] = ()
    change_names: bool = False
    controls: Controls | None = None
    candidates: int | None = None
    guidance: float = 0
    plain: bool = False
    mapping: str | None = None
    fgim: Literal["classifier", "full"] | None = None
    n: int = 1
    blend: Mapping[str, float] | None = None
    paraphrase: bool = False
    also: str = ""
    proofread: bool = False
    glossary: GlossarySource | None = None

    @property
    def needs_chat(self) -> bool:
        """Say whether it asks for something that no student was taught."""
        return bool(self.paraphrase or self.blend or self.also or self.proofread)


@dataclass(frozen=True)
class Request:
    """The options, with what they name in one model."""

    options: Options
    target: Target
    origin: int | None  # the sources' style, if the user gave it
    protected: Protected | None  # None for a plain pass, which neither ranks nor abstains
    mapping: VectorMove | None = None  # which then moves the vectors, in place of the target
    glossary: Glossary = Glossary({})  # noqa: RUF009, since it never changes

    def width(self, usual: int) -> int:
        """Say how many candidates to look for. Some of them will prove unsound, or alike."""
        options = self.options
        spare = min(2 * options.n, MAX_CANDIDATES) if options.n > 1 else 1
        return options.candidates or (1 if options.plain else max(usual, spare))


class Candidate(NamedTuple):
    """A text with its log probability, which includes any bias that its search applied."""

    text: str
    logprob: float


class Refusal(NamedTuple):
    """A candidate that the pipeline did not accept, and why."""

    text: str
    fault: Fault


class Source(NamedTuple):
    """A text to rewrite, with the best candidate that earlier proposers had refused."""

    text: str
    refused: Refusal | None = None
    context: Context = Context()


class Proposal(NamedTuple):
    """One source's candidates, the likeliest first, or else why it has none."""

    candidates: list[Candidate]
    fault: Fault | None = None


# It keeps no state for a later call. Every source `fits` the engine.
Proposer = Callable[[Sequence[Source]], list[Proposal]]


class CandidateSet(NamedTuple):
    source: str
    logprobs: Mapping[str, float]  # of each candidate


class Assessment(NamedTuple):
    """A fault rules a candidate out. A concern lets it stand, unless a better one can be found."""

    score: float
    fault: Fault | None = None
    concern: Fault | None = None


class Judge(Protocol):
    """It serves one request."""

    def prepare(self, texts: Iterable[str]) -> None:
        """Download what it needs to judge the rewrites of these texts."""

    def screen(self, sources: Sequence[str]) -> list[Fault | None]:
        """Say of each source why it is not to be rewritten, if it is not."""

    def assess(self, sets: Sequence[CandidateSet]) -> list[dict[str, Assessment]]:
        """Check and score each candidate."""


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
    def examples(self) -> Mapping[str, Sequence[str]]:
        """The texts that it keeps of each style."""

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

    def prepare(self, request: Request, texts: Iterable[str]) -> None:
        """Download every model that rewriting these texts will need, and load none."""

    def stages(self, request: Request) -> list[Stage]:
        """List the proposers, cheapest first, or refuse a request that none can serve."""

    def judge(self, request: Request) -> Judge:
        """Make the judge for a request that is not plain."""

    def place(self, device: str, server: str | None, requests: int | None) -> None:
        """Say where its pretrained models will run, with any server in place of its chat model."""

    def student(self) -> "Engine":
        """Return the part that training made, which is all of it but for any chat model."""

    def files(self) -> dict[str, bytes]:
        """All but the config, by name."""

    def record(self, **fields: Any) -> None:
        """Change fields of the config."""
