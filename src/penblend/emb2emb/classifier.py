"""The classifier C of vectors, which stands in for a target where the data has only labels."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_WIDTH = 512


class LatentClassifier(nn.Sequential):
    """Noise in training stops a mapping from fooling it with a move too small for the decoder."""

    def __init__(self, dim: int, styles: int, noise: float) -> None:
        super().__init__(
            nn.Linear(dim, _WIDTH), nn.ReLU(), nn.Dropout(0.5), nn.Linear(_WIDTH, styles)
        )
        self.noise = noise

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(
            input + self.noise * torch.randn_like(input) if self.training else input
        )


def style_loss(classifier: nn.Module, mapped: Tensor, to: Tensor) -> Tensor:
    """Give L_sty = -log C(to | mapped) for each row. Slide "Unsupervised task training".

    The authors' C is binary. Ours is a softmax, so that one mapping serves any number of styles.
    """
    return F.cross_entropy(classifier(mapped), to, reduction="none")
