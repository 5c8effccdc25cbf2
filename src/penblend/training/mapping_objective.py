"""A mapping's losses, and the settings that suit its codec and data."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from penblend.codec import Codec, Differentiable
from penblend.config import MappingSettings
from penblend.errors import PenblendError
from penblend.models.model import Model
from penblend.nn.emb2emb import Emb2Emb
from penblend.training.stored_vectors import Moves

_RAMP_SHARE = 0.2  # of the run, over which the style's weight rises

# By (slotwise, paired)
_USUAL: dict[tuple[bool, bool], dict[str, Any]] = {
    (False, False): {},
    (False, True): {"adversarial": 0.032},
    (True, False): {"learning_rate": 3e-3, "classifier_noise": 0.1},
    (True, True): {"learning_rate": 5e-3, "distance": "l2", "adversarial": 0},
}


def mapping_settings(
    codec: Codec, has_slots: bool, paired: bool, overrides: Mapping[str, Any]
) -> MappingSettings:
    """Slots are mapped one by one, unless the vector has a block for the style to move instead."""
    given = MappingSettings.parse(overrides, "Bad setting")
    on_tokens = given.loss == "tokens"
    if on_tokens and not (paired and isinstance(codec, Differentiable)):
        raise PenblendError("loss=tokens needs pairs, and a codec with a `token_loss` method.")
    if given.slotwise and not has_slots:
        raise PenblendError("A slotwise mapping needs a codec with `slots`.")
    slotwise = given.slotwise
    if "slotwise" not in overrides and not on_tokens and given.kind != "mean-offset":
        slotwise = has_slots and (paired or not _has_style_block(codec))
    usual = {"adversarial": 0} if on_tokens else _USUAL[slotwise, paired]
    return MappingSettings.parse({**usual, **overrides, "slotwise": slotwise}, "Bad setting")


def _has_style_block(codec: Codec) -> bool:
    return (
        isinstance(codec, Model)
        and len(codec.styles) > 1
        and codec._coder.config.settings.prior == "styles"
    )


class MappingObjective(nn.Module):
    def __init__(self, network: Emb2Emb, paired: bool, codec: Codec) -> None:
        super().__init__()
        self.network, self.paired = network, paired
        self.token_loss = codec.token_loss if isinstance(codec, Differentiable) else None

    def forward(self, batch: Moves, progress: float) -> dict[str, Tensor]:
        network, settings = self.network, self.network.settings
        network.classifier.eval()
        weight = 0 if self.paired else settings.style_weight * min(progress / _RAMP_SHARE, 1)
        mapped = judged = network(batch.source, batch.to)
        if weight or settings.adversarial:
            judged = network.decodable(mapped, batch.source)
        by_row = network.losses(mapped, judged, batch.anchor, batch.to, weight)
        losses = {name: rows.mean() for name, rows in by_row.items()}
        if settings.loss == "tokens" and self.token_loss is not None:
            del losses["distance"]
            losses["tokens"] = self.token_loss(mapped * network.scale, batch.targets)
        if settings.adversarial:
            losses["discriminator"] = network.discriminator_loss(batch.anchor, judged)
        return losses
