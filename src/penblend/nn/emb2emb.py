"""A mapping with its latent classifier and discriminator, and the losses that join them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.config import MappingConfig
from penblend.nn.frozen import frozen_call
from penblend.nn.mappings import MAPPINGS, OffsetNet

_CLASSIFIER_WIDTH, _DISCRIMINATOR_WIDTH = 512, 300


class LatentClassifier(nn.Sequential):
    """Noise in training stops a mapping from fooling it with a move too small for the decoder."""

    def __init__(self, dim: int, styles: int, noise: float) -> None:
        hidden = _CLASSIFIER_WIDTH
        super().__init__(
            nn.Linear(dim, hidden), nn.ReLU(), nn.Dropout(0.5), nn.Linear(hidden, styles)
        )
        self.noise = noise

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(
            input + self.noise * torch.randn_like(input) if self.training else input
        )


class Emb2Emb(nn.Module):
    """Works on vectors divided by `scale`, which bounds them by about 1, as the paper's were."""

    scale: Tensor
    spread: Tensor

    def __init__(self, config: MappingConfig) -> None:
        super().__init__()
        self.settings = settings = config.settings
        dim, styles, hidden = config.dim, len(config.styles), _DISCRIMINATOR_WIDTH
        self.register_buffer("scale", torch.ones(()))
        self.register_buffer("spread", torch.ones(dim))
        self.map = MAPPINGS[settings.kind](dim, min(dim, settings.width), styles)
        self.classifier = LatentClassifier(dim, styles, settings.classifier_noise)
        self.discriminator = nn.Sequential(
            nn.Linear(dim, hidden),
            nn.ReLU(),
            nn.Linear(hidden, hidden),
            nn.ReLU(),
            nn.Linear(hidden, 1),
        )

    def calibrate(self, scale: float, sample: Tensor) -> None:
        """Numbers that hardly vary in real vectors may hardly move.

        The classifier has stray weights on them, which make them the cheapest way to fool it.
        """
        self.scale.fill_(scale)
        deviations = sample.std(0)
        self.spread.copy_((deviations / deviations.max().clamp(min=1e-12)).clamp(min=0.01))
        if isinstance(self.map, OffsetNet):
            self.map.spread.copy_(self.spread)

    def distance(self, mapped: Tensor, wanted: Tensor) -> Tensor:
        """In units of `spread`, or a changed word would cost less than a changed style."""
        mapped, wanted = mapped / self.spread, wanted / self.spread
        if self.settings.distance == "l2":
            return (mapped - wanted).square().sum(1)
        return 1 - F.cosine_similarity(mapped, wanted)

    def style_loss(self, mapped: Tensor, to: Tensor) -> Tensor:
        return F.cross_entropy(self.classifier(mapped), to, reduction="none")

    def losses(
        self, mapped: Tensor, anchor: Tensor, to: Tensor, style_weight: float
    ) -> dict[str, Tensor]:
        """For each row. `anchor` is a pair's target, with no style weight; or else the source."""
        losses = {"distance": (1 - style_weight) * self.distance(mapped, anchor)}
        if style_weight:
            losses["style"] = style_weight * self.style_loss(mapped, to)
        if self.settings.adversarial:
            real = frozen_call(self.discriminator, mapped)[:, 0]
            losses["adversarial"] = -self.settings.adversarial * F.logsigmoid(real)
        return losses

    def discriminator_loss(self, real: Tensor, mapped: Tensor) -> Tensor:
        on_real, on_mapped = self.discriminator(real), self.discriminator(mapped.detach())
        return -(F.logsigmoid(on_real) + F.logsigmoid(-on_mapped)).mean()
