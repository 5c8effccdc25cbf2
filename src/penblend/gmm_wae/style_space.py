"""The paper's Gaussians over a frozen language model, so that a dozen lines describe a style.

The thesis trains its encoder until each style is a Gaussian (eq. 3.4). A pretrained model's early
states are near enough to that already: a projection that was trained so told new styles apart less
well. So only the Gaussians are fitted. They share one variance, since few lines cannot give more.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

_SHARPNESSES = torch.logspace(-3, 0, 31)


class StyleGaussians:
    """A Gaussian for each group of at least two points (eq. 4.1, with equal weights)."""

    def __init__(self, groups: Sequence[Tensor]) -> None:
        self.means = torch.stack([points.mean(0) for points in groups])
        variance = torch.stack([points.var(0) for points in groups]).mean(0)
        self.variance = variance + variance.mean() + torch.finfo().eps
        self._sharpness = self._calibrated(groups)

    def shares(self, points: Tensor) -> Tensor:
        """Give each style's posterior chance [points, styles]."""
        return (self._sharpness * self._log_densities(points)).softmax(1)

    def distances(self, points: Tensor, weights: Tensor) -> Tensor:
        """Measure how far each point is from the mean of a blend (eq. 4.2), in variances."""
        return ((points - weights @ self.means).square() / self.variance).mean(1)

    def _log_densities(self, points: Tensor) -> Tensor:
        deviation = self.variance.sqrt()
        return -0.5 * torch.cdist(points / deviation, self.means / deviation).square()

    def _calibrated(self, groups: Sequence[Tensor]) -> Tensor:
        """Scale the log densities to fit each point when it is left out of its own mean.

        The dimensions are far from independent, so unscaled chances would all be 0 or 1. The
        labels are smoothed as Platt's (1999) are, so that few points never give certainty.
        """
        losses = torch.zeros(len(_SHARPNESSES))
        for style, points in enumerate(groups):
            count, densities = len(points), self._log_densities(points)
            densities[:, style] *= (count / (count - 1)) ** 2
            logprobs = (_SHARPNESSES[:, None, None] * densities).log_softmax(2).mean(1)
            losses -= (count * logprobs[:, style] + 2 * logprobs.mean(1)) / (count + 2)
        return _SHARPNESSES[losses.argmin()]
