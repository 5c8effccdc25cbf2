"""The settings of `prompted`, and its config.json."""

from typing import Literal

from pydantic import Field

from penblend.config import BaseReference, ModelConfig, RankerWeights, Share, Validated
from penblend.engines.judging.config import BY_READERS, JudgingSettings
from penblend.limits import MAX_CANDIDATES

RECIPE, USUAL_BASE = "prompted", "HuggingFaceTB/SmolLM2-360M-Instruct"


class PromptedSettings(JudgingSettings):
    """docs/writing.md explains each field."""

    kept: int = Field(default=100, ge=1, le=1000)
    shown: int = Field(default=12, ge=1, le=100)
    temperature: float = Field(default=0.7, ge=0, le=10)
    min_p: Share = 0.05
    draws: float = Field(default=4, ge=1, le=64)
    candidates: int = Field(default=6, ge=1, le=MAX_CANDIDATES)
    boldness: float = Field(default=0.5, ge=0, le=4)


class Style(Validated):
    description: str
    examples: tuple[str, ...]


class Styles(Validated):
    """examples.json, in the order of the config's styles."""

    styles: tuple[Style, ...]


class PromptedConfig(ModelConfig):
    engine: Literal["prompted"] = "prompted"
    settings: PromptedSettings
    base: BaseReference
    rewriter: str | None = None  # a larger model that rewrites, in place of the base
    ranker: RankerWeights = BY_READERS

    @property
    def holds_text(self) -> bool:
        return True
