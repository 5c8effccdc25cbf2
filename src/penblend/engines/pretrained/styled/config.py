"""The settings of `fluent` on labelled sentences, and its config.json."""

from typing import Literal

from pydantic import Field

from penblend.config import BaseReference, ModelConfig, Share, Validated, Weight
from penblend.engines.judging.config import JudgingSettings
from penblend.engines.pretrained.config import TuningSettings
from penblend.limits import MAX_CANDIDATES

USUAL_BASE = "HuggingFaceTB/SmolLM2-360M"


class StyledSettings(TuningSettings, JudgingSettings):
    """docs/writing.md explains each field."""

    rank: int = Field(default=16, ge=1, le=512)
    epochs: int = Field(default=2, ge=1)
    latent: int = Field(default=32, ge=1, le=1024)
    mmd: Weight = 1
    teaching: float = Field(default=0.5, ge=0, le=0.9)
    taught: int = Field(default=6000, ge=1)
    rewriting: float = Field(default=0.5, gt=0, lt=1)

    # What `rewrite` does unless told otherwise
    candidates: int = Field(default=3, ge=1, le=MAX_CANDIDATES)
    teacher_candidates: int | None = Field(default=None, ge=0, le=MAX_CANDIDATES)
    boldness: float = Field(default=0, ge=0, le=4)

    # What `generate` does unless told otherwise
    temperature: float = Field(default=0.6, ge=0, le=10)
    min_p: Share = 0.05
    draws: float = Field(default=3, ge=1, le=64)


class StyledConfig(ModelConfig):
    engine: Literal["styled"] = "styled"
    settings: StyledSettings
    base: BaseReference
    ordered: bool = False  # whether the data's sentences follow on from one another
    wording: bool = False  # whether its styles lie in the whole wording, and it keeps its pairs
    teacher: str | None = None  # the model on this machine that also writes candidates

    @property
    def holds_text(self) -> bool:
        return self.wording

    @property
    def rewrites_alone(self) -> bool:
        return self.teacher is None


class KeptPairs(Validated):
    """pairs.json: from plain English into each style, the most telling first."""

    styles: tuple[tuple[tuple[str, str], ...], ...]
