"""From a style's Gaussian to the vectors that a base reads before it writes."""

import torch
from torch import Tensor, nn

from penblend.gmm_wae.gaussians import StylePrior

PREFIX_TOKENS = 2
_SPREAD = 16  # of the first means. A short run could not part Gaussians that began together.
_USUAL_SIZE = _SPREAD / 12**0.5


class Prefix(nn.Module):
    size: Tensor  # of a number in the base's embeddings

    def __init__(self, styles: int, latent: int, width: int, size: float = 1) -> None:
        super().__init__()
        self.prior = StylePrior(styles, latent, trainable=True, spread=_SPREAD)
        self.projection = nn.Linear(latent, PREFIX_TOKENS * width)
        self.register_buffer("size", torch.tensor(float(size)))

    def forward(self, latent: Tensor) -> Tensor:
        """Give the vectors [rows, PREFIX_TOKENS, width]."""
        vectors = self.projection(latent / _USUAL_SIZE) * self.size
        return vectors.view(len(latent), PREFIX_TOKENS, -1)
