"""The settings of `prompted` and `fluent`, and their config.json."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from penblend.checks.models import ModelNames
from penblend.inference.downloads import (
    ENTAILMENT_MODEL,
    MULTILINGUAL_ENCODER,
    MULTILINGUAL_ENTAILMENT,
    NAME_FINDER,
    SENTENCE_ENCODER,
    Pinned,
    pinned,
)
from penblend.storage.config import ModelConfig, Share, Weight
from penblend.text.limits import MAX_CANDIDATES
from penblend.training.finetuning.settings import TuningSettings

DEFAULT = "default"
PROMPTED = "prompted"
FLUENT = "fluent"


class LanguageSettings(TuningSettings):
    """docs/rewriting.md, docs/writing.md and docs/fluent.md explain each field."""

    # The chat model and its examples
    kept: int = Field(default=100, ge=1, le=1000)
    shown: int = Field(default=10, ge=1, le=100)
    teacher_candidates: int = Field(default=1, ge=0, le=MAX_CANDIDATES)
    encoder: str = SENTENCE_ENCODER
    entailment: str = ENTAILMENT_MODEL
    name_finder: str = NAME_FINDER  # with "", names are found by their capitals alone

    # A student of pairs
    backward: float = Field(default=0.2, gt=0, le=0.5)

    # A student of labelled sentences
    latent: int = Field(default=32, ge=1, le=1024)
    mmd: Weight = 1
    teaching: float = Field(default=0.5, ge=0, le=0.9)
    taught: int = Field(default=6000, ge=0)
    rewriting: float = Field(default=0.5, gt=0, lt=1)

    # What the first proposer does, and `generate`, unless told otherwise
    candidates: int = Field(default=1, ge=1, le=MAX_CANDIDATES)
    boldness: float = Field(default=0, ge=0, le=4)
    temperature: float = Field(default=0.7, ge=0, le=10)
    min_p: Share = 0.1
    draws: float = Field(default=2, ge=1, le=64)

    def models(self, pin: Callable[[str], Pinned], language: str) -> ModelNames:
        """Name the models of the checks, each at the revision that `pin` gives."""
        finder = pin(self.name_finder) if self.name_finder else None
        return ModelNames(pin(self.encoder), pin(self.entailment), finder, language)


# What changes in the settings with another language, and with each kind of student
FOREIGN_DEFAULTS = {
    "encoder": MULTILINGUAL_ENCODER,
    "entailment": MULTILINGUAL_ENTAILMENT,
    "name_finder": "",
}
PAIRED_DEFAULTS = {"candidates": 4, "boldness": 0.5}
STYLED_DEFAULTS = {
    "candidates": 3,
    "rank": 16,
    "epochs": 2,
    "temperature": 0.6,
    "min_p": 0.05,
    "draws": 3,
}


class LanguageConfig(ModelConfig):
    """`base` is the student's, so a model of `prompted` has none."""

    engine: Literal["language"] = "language"
    settings: LanguageSettings
    teacher: str | None = None  # the chat model, by hub id or folder, and never a server
    revisions: dict[str, str] = {}  # the commits of the chat model and of the ranker's models
    student_rewrites: bool = False
    passage_characters: int = Field(default=0, ge=0)

    # A student of pairs
    attributes: tuple[str, ...] = ()
    # The attributes' values that the pairs have together, from the least change to the most
    combinations: tuple[tuple[str, ...], ...] = Field(default=((),), min_length=1)
    # Into each style: the penalty on copying at which the student edits as often as the pairs do
    copy_penalties: tuple[Weight, Weight] = (0, 0)

    # A student of labelled sentences
    ordered: bool = False  # whether the data's sentences follow on from one another
    has_probe: bool = False

    has_examples: bool = False

    @model_validator(mode="after")
    def _parts_fit(self) -> Self:
        if any(len(values) != len(self.attributes) for values in self.combinations):
            raise ValueError("each combination needs a value for each attribute")
        if self.paired and len(self.styles) != 2:
            raise ValueError("pairs have two styles")
        if self.base is None and (self.student_rewrites or not self.teacher):
            raise ValueError("a model with no base needs a teacher, and has no student")
        if self.teacher and not self.has_examples:
            raise ValueError("a teacher needs examples")
        return self

    @property
    def has_chat_model(self) -> bool:
        return bool(self.teacher)

    @property
    def student_leads(self) -> bool:
        """A student of pairs answers before the chat model, unless it did worse than copying."""
        is_worse = self.held_out.get("rewrite_bleu", 0) < self.held_out.get("copying_bleu", 0)
        return self.paired and self.student_rewrites and not is_worse

    @property
    def holds_text(self) -> bool:
        return self.has_examples or super().holds_text

    @property
    def local_folders(self) -> list[str]:
        settings = self.settings
        names = self.teacher, settings.encoder, settings.entailment, settings.name_finder
        return super().local_folders + [name for name in names if name and Path(name).is_dir()]

    def pinned(self, name: str) -> Pinned:
        """Give the revision that this model was made with. Format 2 recorded only its base's."""
        return Pinned(name, self.revisions[name]) if name in self.revisions else pinned(name)
