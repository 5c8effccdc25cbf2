"""The settings of `fluent` on labelled sentences, and its config.json."""

from typing import Literal

from pydantic import Field

from penblend.config import BaseReference, ModelConfig, Share, Weight
from penblend.engines.judging.config import JudgingSettings, Weights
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
    candidates: int = Field(default=8, ge=1, le=MAX_CANDIDATES)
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
    ranker: Weights | None = None  # None if it was taught no pairs, and so only writes
    free: tuple[str, ...] = ()  # the kinds of change in meaning that its styles make
