"""The settings that all fine-tuning has."""

from pydantic import Field

from penblend.storage.config import Validated, Weight
from penblend.text.limits import MAX_TOKENS


class TuningSettings(Validated):
    """docs/fluent.md explains each field."""

    longest: int = Field(default=MAX_TOKENS, ge=16, le=2 * MAX_TOKENS)
    rank: int = Field(default=32, ge=1, le=512)
    learning_rate: float = Field(default=3e-4, gt=0)
    batch_tokens: int = Field(default=384, ge=16)
    epochs: int = Field(default=6, ge=1)
    checkpoint_seconds: Weight = 240
