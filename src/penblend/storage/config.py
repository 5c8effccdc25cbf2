"""Validated settings, and the part of config.json that every engine shares."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from penblend.errors import PenblendError
from penblend.text.limits import MAX_STYLES, MIN_WRITER_STEPS

FORMAT_VERSION = 3

Size = Annotated[int, Field(ge=1, le=4096)]
Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]


class Validated(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        validate_default=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any], origin: str) -> Self:
        """Validate, shortening pydantic's report to one line that starts with `origin`."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            reason = first["msg"].removeprefix("Value error, ")
            if first["type"] == "extra_forbidden":
                reason = "there is no such setting"
            raise PenblendError(": ".join(filter(None, [origin, place, reason]))) from None


class Run(Validated):
    """What a training run was asked for, and how far it has come."""

    seed: int = Field(default=0, ge=0, le=2**32)
    minutes: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, ge=1)
    processes: int = Field(default=1, ge=1)
    data: str = ""  # a digest of the corpus
    init: str = ""  # the fingerprint of the model that it started from
    step: int = 0
    progress: Share = 0

    @property
    def is_too_short_to_write(self) -> bool:
        """Say whether the clock ended it before a fine-tuned student could learn to write."""
        return self.steps is None and self.step < MIN_WRITER_STEPS

    def deadline(self, started: float, usual_minutes: float) -> float:
        """Return the monotonic time at which what is left of the run must end."""
        minutes = self.minutes or (math.inf if self.steps else usual_minutes)
        return started + 60 * minutes * (1 - self.progress)


class BaseReference(Validated):
    """The pretrained model that a model stands on, and does not hold."""

    name: str  # a hub id or a folder
    revision: str
    digest: str


class RankerWeights(Validated):
    """Log-odds that a rewrite is usable, for each of its measures."""

    constant: float = 0
    likelihood: float = 0
    kept: float = 0
    added: float = 0
    stretch: float = 0


class ModelConfig(Validated):
    """What every engine's config.json says. An engine adds its own fields and settings."""

    engine: str
    recipe: str
    settings: Validated
    styles: tuple[str, ...] = Field(min_length=1, max_length=MAX_STYLES)
    paired: bool
    lower_cased: bool = False
    uncapitalised: bool = False  # with no capital to start a sentence
    tokenised: bool = False  # with spaces before its punctuation
    language: str = "en"  # of its text, by ISO 639-1 code
    base: BaseReference | None = None
    run: Run = Run()
    sentences: tuple[int, ...] = ()
    held_out: dict[str, float] = {}
    warnings: tuple[str, ...] = ()
    # Codes of the names that its pairs change. Format 1 did not count them.
    changed_terms: tuple[int, ...] | None = None
    ranker: RankerWeights | None = None  # for a judge that has no verifier
    free: tuple[str, ...] = ()  # the kinds of change in meaning that its styles make
    glossary: dict[str, str] = {}  # each term, with what to say instead, or "" to keep it

    @property
    def has_chat_model(self) -> bool:
        """Say whether the model works through a chat model."""
        return False

    @property
    def keeps_quotations(self) -> bool:
        """Say whether quoted words are protected. Pairs show what becomes of them."""
        return self.has_chat_model and not self.paired

    @property
    def reads_context(self) -> bool:
        """Say whether a document's terms stay. Pairs or a reversed claim may change them."""
        return self.keeps_quotations and "claim" not in self.free

    @property
    def student_leads(self) -> bool:
        """Say whether a student answers before that chat model."""
        return False

    @property
    def is_pretrained(self) -> bool:
        """Say whether the model works through a pretrained base or a chat model, and so is slow."""
        return bool(self.base) or self.has_chat_model

    @property
    def holds_text(self) -> bool:
        """Say whether the model's folder has the user's sentences or terms, word for word."""
        return bool(self.glossary)

    @property
    def local_folders(self) -> list[str]:
        """List the pretrained models that it names by a folder, and not by a hub id."""
        return [self.base.name] if self.base and not self.base.revision else []

    @property
    def changeable(self) -> frozenset[int] | None:
        """Give the codes of the names that its pairs change, or None if they may change any."""
        unknown = self.paired and self.changed_terms is None
        return None if unknown else frozenset(self.changed_terms or ())
