"""The settings of `bottleneck`, and its config.json."""

from typing import Literal

from pydantic import Field

from penblend.storage.config import BaseReference, ModelConfig, Share, Weight
from penblend.text.limits import MAX_TOKENS
from penblend.training.finetuning.settings import TuningSettings

RECIPE, USUAL_BASE = "bottleneck", "distilbert/distilgpt2"


class BottleneckSettings(TuningSettings):
    """docs/mappings.md explains each field."""

    longest: int = Field(default=32, ge=16, le=MAX_TOKENS)
    latent: int = Field(default=1024, ge=4, le=1024, multiple_of=4)
    epochs: int = Field(default=3, ge=1)
    deleted: Share = 0.08
    swapped: Share = 0.4
    blur: Weight = 0.8


class BottleneckConfig(ModelConfig):
    engine: Literal["bottleneck"] = "bottleneck"
    settings: BottleneckSettings
    base: BaseReference
