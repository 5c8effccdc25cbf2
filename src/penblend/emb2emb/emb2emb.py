"""A mapping with its latent classifier and discriminator, and the losses that join them."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.emb2emb.config import MappingConfig
from penblend.emb2emb.maps import MAPPINGS
from penblend.emb2emb.slotwise import Pooled, snapped
from penblend.training.frozen import frozen_call

_CLASSIFIER_WIDTH, _DISCRIMINATOR_WIDTH = 512, 300
_SLOT_READER_WIDTH = 128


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


def _discriminator(dim: int, hidden: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(dim, hidden),
        nn.ReLU(),
        nn.Linear(hidden, hidden),
        nn.ReLU(),
        nn.Linear(hidden, 1),
    )


class Emb2Emb(nn.Module):
    """Works on vectors [B, dim] times a `scale` that bounds them by about 1, as the paper's were.

    A slotwise mapping works on slots [B, S, width], and its `scale` is a matrix that whitens them.
    """

    scale: Tensor
    spread: Tensor
    codes: Tensor  # every slot that the training data held
    glued: Tensor  # whether each continues a word

    def __init__(self, config: MappingConfig) -> None:
        super().__init__()
        self.settings = settings = config.settings
        styles, noise = len(config.styles), settings.classifier_noise
        dim = config.slots[1] if settings.slotwise else config.dim - config.unmoved
        self.register_buffer("scale", torch.ones((dim, dim) if settings.slotwise else ()))
        self.register_buffer("spread", torch.ones(dim))
        self.register_buffer("codes", torch.zeros(config.codes, dim))
        self.register_buffer("glued", torch.zeros(config.codes, dtype=torch.bool))
        width = min(config.dim, settings.width)
        self.map = MAPPINGS[settings.kind](dim, width, styles, settings.slotwise)
        self.classifier = nn.Identity() if config.paired else LatentClassifier(dim, styles, noise)
        self.discriminator = (
            Pooled(_discriminator(Pooled.SPAN * dim, _SLOT_READER_WIDTH))
            if settings.slotwise
            else _discriminator(dim, _DISCRIMINATOR_WIDTH)
        )

    def calibrate(self, scale: Tensor, sample: Tensor) -> None:
        """Numbers that hardly vary in real vectors may hardly move.

        The classifier has stray weights on them, which make them the cheapest way to fool it.
        """
        self.scale.copy_(scale)
        if self.settings.slotwise:
            self.codes.copy_(sample)
        else:
            deviations = sample.std(0)
            self.spread.copy_((deviations / deviations.max().clamp(min=1e-12)).clamp(min=0.01))

    def scaled(self, vectors: Tensor) -> Tensor:
        """Only the numbers that may move."""
        if self.settings.slotwise:
            return vectors @ self.scale
        return vectors[:, : len(self.spread)] * self.scale

    def unscaled(self, vectors: Tensor) -> Tensor:
        return vectors @ self.scale.inverse() if self.settings.slotwise else vectors / self.scale

    def forward(self, source: Tensor, to: Tensor) -> Tensor:
        mapped = self.map(source, to, self.spread)
        return mapped * source.any(2, keepdim=True) if self.settings.slotwise else mapped

    def decodable(self, mapped: Tensor, source: Tensor) -> Tensor:
        return snapped(mapped, source, self.codes, self.glued) if self.settings.slotwise else mapped

    def distance(self, mapped: Tensor, wanted: Tensor) -> Tensor:
        """In units of `spread`, or a changed word would cost less than a changed style."""
        mapped, wanted = (mapped / self.spread).flatten(1), (wanted / self.spread).flatten(1)
        if self.settings.distance == "l2":
            return (mapped - wanted).square().sum(1)
        return 1 - F.cosine_similarity(mapped, wanted)

    def style_loss(self, mapped: Tensor, to: Tensor) -> Tensor:
        return F.cross_entropy(self.classifier(mapped), to, reduction="none")

    def losses(
        self, mapped: Tensor, judged: Tensor, anchor: Tensor, to: Tensor, style_weight: float
    ) -> dict[str, Tensor]:
        """For each row. `judged` is `mapped`, made decodable.

        `anchor` is a pair's target, with no style weight; or else the source.
        """
        losses = {"distance": (1 - style_weight) * self.distance(mapped, anchor)}
        if style_weight:
            losses["style"] = style_weight * self.style_loss(mapped, to)
        if self.settings.adversarial:
            real = frozen_call(self.discriminator, judged)[:, 0]
            losses["adversarial"] = -self.settings.adversarial * F.logsigmoid(real)
        return losses

    def discriminator_loss(self, real: Tensor, mapped: Tensor) -> Tensor:
        on_real, on_mapped = self.discriminator(real), self.discriminator(mapped.detach())
        return -(F.logsigmoid(on_real) + F.logsigmoid(-on_mapped)).mean()
