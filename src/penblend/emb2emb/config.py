"""A mapping's settings, and its config.json."""

from typing import Literal, Self

from pydantic import Field, model_validator

from penblend.storage.config import Share, Size, Validated, Weight
from penblend.text.limits import MAX_CODES, MAX_STYLES


class MappingSettings(Validated):
    """docs/mappings.md explains each field."""

    kind: Literal["offsetnet", "resnet", "mlp", "mean-offset"] = "offsetnet"
    slotwise: bool = False
    width: Size = 512
    loss: Literal["vectors", "tokens"] = "vectors"
    distance: Literal["cosine", "l2"] = "cosine"
    style_weight: Share = 0.5
    adversarial: Weight = 0.008
    classifier_noise: Weight = 0.5
    learning_rate: float = Field(default=3e-4, gt=0)
    fgim_threshold: Share = 0.02

    @model_validator(mode="after")
    def _compatible(self) -> Self:
        if self.slotwise and (self.kind == "mean-offset" or self.loss == "tokens"):
            raise ValueError("a slotwise mapping is neither a mean offset nor trained on tokens")
        return self


class MappingConfig(Validated):
    settings: MappingSettings
    styles: tuple[str, ...] = Field(min_length=2, max_length=MAX_STYLES)
    paired: bool
    dim: int = Field(ge=1, le=2**20)
    slots: tuple[int, int] = (0, 0)
    codes: int = Field(default=0, ge=0, le=MAX_CODES)
    autoencoder: str  # its fingerprint
    unmoved: int = Field(default=0, ge=0)  # how many numbers, at a vector's end, stay as they are

    @model_validator(mode="after")
    def _something_moves(self) -> Self:
        if self.unmoved >= self.dim:
            raise ValueError("unmoved must be below dim")
        return self
