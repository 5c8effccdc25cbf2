"""A mapping with its classifier and its discriminator, as they are saved."""

import torch
from torch import Tensor, nn

from penblend.emb2emb.adversary import discriminator
from penblend.emb2emb.classifier import LatentClassifier
from penblend.emb2emb.config import MappingConfig
from penblend.emb2emb.offsetnet import KINDS
from penblend.emb2emb.slotwise import Pooled, snapped

_SLOT_READER_WIDTH = 128


class Emb2Emb(nn.Module):
    """It works on vectors [B, dim] times a `scale` that bounds them by about 1, as the paper's are.

    A slotwise mapping works on slots [B, S, width], and its `scale` is a matrix that whitens them.
    """

    scale: Tensor
    spread: Tensor  # each number's deviation, as a share of the largest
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
        self.map = KINDS[settings.kind](dim, width, styles, settings.slotwise)
        self.classifier = nn.Identity() if config.paired else LatentClassifier(dim, styles, noise)
        self.discriminator = (
            Pooled(discriminator(Pooled.SPAN * dim, _SLOT_READER_WIDTH))
            if settings.slotwise
            else discriminator(dim)
        )

    def calibrate(self, scale: Tensor, sample: Tensor) -> None:
        """Measure real vectors, so that numbers that hardly vary in them may hardly move.

        The classifier has stray weights on them, which make them the cheapest way to fool it.
        """
        self.scale.copy_(scale)
        if self.settings.slotwise:
            self.codes.copy_(sample)
        else:
            deviations = sample.std(0)
            self.spread.copy_((deviations / deviations.max().clamp(min=1e-12)).clamp(min=0.01))

    def scaled(self, vectors: Tensor) -> Tensor:
        """Scale the numbers that may move, and drop the rest."""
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
