"""A mapping's losses, and the settings that suit its codec and data."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from penblend.emb2emb.codec import Codec, Differentiable, Styled
from penblend.emb2emb.config import MappingSettings
from penblend.emb2emb.emb2emb import Emb2Emb
from penblend.emb2emb.stored_vectors import Moves
from penblend.errors import PenblendError

_RAMP_SHARE = 0.2  # of the run, over which the style's weight rises

_SLOTWISE = {"slotwise": True, "learning_rate": 5e-3, "distance": "l2", "adversarial": 0}
_OVER_WORDS = {"classifier_noise": 0.1}  # the usual noise would drown any one word
_OVER_A_STYLE_BLOCK = {"style_weight": 0.1, "classifier_noise": 0.2}


def mapping_settings(
    codec: Codec, has_slots: bool, paired: bool, unmoved: int, overrides: Mapping[str, Any]
) -> MappingSettings:
    given = MappingSettings.parse(overrides, "Bad setting")
    if given.loss == "tokens" and not (paired and isinstance(codec, Differentiable)):
        raise PenblendError("loss=tokens needs pairs, and a codec with a `token_loss` method.")
    if given.slotwise and not (paired and has_slots):
        raise PenblendError("A slotwise mapping needs pairs, and a codec with `slots`.")
    slotwise = given.slotwise if "slotwise" in overrides else given.kind != "mean-offset"
    usual: Mapping[str, Any]
    if unmoved:
        usual = _OVER_WORDS
    elif not paired:
        usual = (
            _OVER_A_STYLE_BLOCK if isinstance(codec, Styled) and codec._has_style_block() else {}
        )
    elif given.loss == "tokens":
        usual = {"adversarial": 0}
    else:
        usual = _SLOTWISE if has_slots and slotwise else {"adversarial": 0.032}
    return MappingSettings.parse({**usual, **overrides}, "Bad setting")


class MappingObjective(nn.Module):
    def __init__(self, network: Emb2Emb, paired: bool, codec: Codec) -> None:
        super().__init__()
        self.network, self.paired = network, paired
        self.token_loss = codec.token_loss if isinstance(codec, Differentiable) else None

    def forward(self, batch: Moves, progress: float) -> dict[str, Tensor]:
        network, settings = self.network, self.network.settings
        network.classifier.eval()
        weight = 0 if self.paired else settings.style_weight * min(progress / _RAMP_SHARE, 1)
        mapped = network(batch.source, batch.wanted)
        judged = network.decodable(mapped, batch.source) if settings.adversarial else mapped
        by_row = network.losses(mapped, judged, batch.anchor, batch.wanted, weight)
        losses = {name: rows.mean() for name, rows in by_row.items()}
        if settings.loss == "tokens" and self.token_loss is not None:
            del losses["distance"]
            losses["tokens"] = self.token_loss(network.unscaled(mapped), batch.targets)
        if settings.adversarial:
            losses["discriminator"] = network.discriminator_loss(batch.anchor, judged)
        return losses
