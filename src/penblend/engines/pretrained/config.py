"""The pretrained engine's settings, and its config.json."""

from typing import Literal, Self

from pydantic import Field, model_validator

from penblend.config import BaseReference, ModelConfig, Validated, Weight
from penblend.limits import MAX_CANDIDATES, MAX_TOKENS

RECIPE, USUAL_BASE = "fluent", "facebook/bart-base"


class TuningSettings(Validated):
    """docs/fluent.md explains each field."""

    longest: int = Field(default=MAX_TOKENS, ge=16, le=2 * MAX_TOKENS)
    rank: int = Field(default=32, ge=1, le=512)
    learning_rate: float = Field(default=3e-4, gt=0)
    batch_tokens: int = Field(default=384, ge=16)
    epochs: int = Field(default=6, ge=1)
    checkpoint_seconds: Weight = 240


class FluentSettings(TuningSettings):
    backward: float = Field(default=0.2, gt=0, le=0.5)

    # What `rewrite` does unless told otherwise
    candidates: int = Field(default=4, ge=1, le=MAX_CANDIDATES)
    boldness: float = Field(default=0.5, ge=0, le=4)


class PretrainedConfig(ModelConfig):
    engine: Literal["pretrained"] = "pretrained"
    settings: FluentSettings
    styles: tuple[str, str]
    base: BaseReference
    attributes: tuple[str, ...] = ()
    # The attributes' values that the pairs have together, from the least change to the most
    combinations: tuple[tuple[str, ...], ...] = Field(default=((),), min_length=1)
    passage_characters: int = Field(default=0, ge=0)
    # Into each style: the nats against copying at which the model edits as often as the pairs do
    copy_penalties: tuple[Weight, Weight] = (0, 0)

    @model_validator(mode="after")
    def _combinations_fit(self) -> Self:
        if any(len(values) != len(self.attributes) for values in self.combinations):
            raise ValueError("each combination needs a value for each attribute")
        return self
