"""A mapping's settings, their defaults for each kind of codec and data, and its config.json."""

from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from penblend.emb2emb.codec import Codec, Differentiable, details_of
from penblend.errors import PenblendError
from penblend.storage.config import Share, Size, Validated, Weight
from penblend.text.limits import MAX_CODES, MAX_STYLES

_SLOTWISE = {"slotwise": True, "learning_rate": 5e-3, "distance": "l2", "adversarial": 0}
_OVER_WORDS = {"classifier_noise": 0.1}  # the usual noise would drown any one word
_OVER_A_STYLE_BLOCK = {"style_weight": 0.1, "classifier_noise": 0.2}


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


def mapping_settings(
    codec: Codec, has_slots: bool, paired: bool, overrides: Mapping[str, Any]
) -> MappingSettings:
    """Lay the user's settings over those that suit this codec and data."""
    given, details = MappingSettings.parse(overrides, "Bad setting"), details_of(codec)
    if given.loss == "tokens" and not (paired and isinstance(codec, Differentiable)):
        raise PenblendError("loss=tokens needs pairs, and a codec with a `token_loss` method.")
    if given.slotwise and not (paired and has_slots):
        raise PenblendError("A slotwise mapping needs pairs, and a codec with `slots`.")
    slotwise = given.slotwise if "slotwise" in overrides else given.kind != "mean-offset"
    usual: Mapping[str, Any] = {}
    if given.loss == "tokens":
        usual = {"adversarial": 0}
    elif paired:
        usual = _SLOTWISE if has_slots and slotwise else {"adversarial": 0.032}
    elif details.order_dims:
        usual = _OVER_WORDS
    elif details.has_style_block:
        usual = _OVER_A_STYLE_BLOCK
    return MappingSettings.parse({**usual, **overrides}, "Bad setting")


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
