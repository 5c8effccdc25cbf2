"""What a mapping learns from. With y = Phi(z_x), and d the cosine distance:

    pairs    d(y, z_y) + l_adv L_adv                              slide "Framework overview"
    labels   l_sty L_sty + (1 - l_sty) d(y, z_x) + l_adv L_adv    slide "Unsupervised task training"

l_sty rises over the first fifth of a run, since ours are shorter than the authors' 10,000 steps.
"""

import torch.nn.functional as F
from torch import Tensor, nn

from penblend.emb2emb.adversary import adversarial_loss, discriminator_loss
from penblend.emb2emb.classifier import style_loss
from penblend.emb2emb.codec import Codec, Differentiable
from penblend.emb2emb.network import Emb2Emb
from penblend.emb2emb.stored_vectors import Moves

_RAMP_SHARE = 0.2


def distance(network: Emb2Emb, mapped: Tensor, anchor: Tensor) -> Tensor:
    """Measure d. Unlike the paper's it is in units of each number's spread.

    Otherwise a changed word would cost less than a changed style.
    """
    mapped, anchor = (mapped / network.spread).flatten(1), (anchor / network.spread).flatten(1)
    if network.settings.distance == "l2":
        return (mapped - anchor).square().sum(1)
    return 1 - F.cosine_similarity(mapped, anchor)


def row_losses(
    network: Emb2Emb, batch: Moves, mapped: Tensor, decodable: Tensor, style_weight: float
) -> dict[str, Tensor]:
    """Give each weighted term for each row. Pairs have a `style_weight` of 0."""
    losses = {"distance": (1 - style_weight) * distance(network, mapped, batch.anchor)}
    if style_weight:
        losses["style"] = style_weight * style_loss(network.classifier, mapped, batch.wanted)
    if weight := network.settings.adversarial:
        losses["adversarial"] = weight * adversarial_loss(network.discriminator, decodable)
    return losses


class MappingObjective(nn.Module):
    """It gives the training loop the mapping's losses, and the discriminator's beside them."""

    def __init__(self, network: Emb2Emb, paired: bool, codec: Codec) -> None:
        super().__init__()
        self.network, self.paired = network, paired
        self.token_loss = codec.token_loss if isinstance(codec, Differentiable) else None

    def forward(self, batch: Moves, progress: float) -> dict[str, Tensor]:
        network, settings = self.network, self.network.settings
        network.classifier.eval()
        weight = 0 if self.paired else settings.style_weight * min(progress / _RAMP_SHARE, 1)
        mapped = network(batch.source, batch.wanted)
        decodable = network.decodable(mapped, batch.source) if settings.adversarial else mapped
        by_row = row_losses(network, batch, mapped, decodable, weight)
        losses = {name: rows.mean() for name, rows in by_row.items()}
        if settings.loss == "tokens" and self.token_loss is not None:  # a Seq2Seq baseline
            del losses["distance"]
            losses["tokens"] = self.token_loss(network.unscaled(mapped), batch.targets)
        if settings.adversarial:
            real = batch.anchor
            losses["discriminator"] = discriminator_loss(network.discriminator, real, decodable)
        return losses
