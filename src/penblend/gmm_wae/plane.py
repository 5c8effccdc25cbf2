"""The styles' Gaussians on a plane, for drawing."""

import math
from typing import Self

import torch
from torch import Tensor

from penblend.gmm_wae.gaussians import StylePrior

_OUTLINE_POINTS = 48
_DEVIATIONS = 2


class Plane:
    """The plane is that of the two principal axes of the Gaussians' mixture."""

    def __init__(self, means: Tensor, variances: Tensor) -> None:
        self._means, self._variances = means, variances  # [styles, latent]
        self._middle = means.mean(0)
        apart = self._means - self._middle
        covariance = apart.T @ apart / len(apart) + self._variances.mean(0).diag()
        axes = torch.linalg.eigh(covariance).eigenvectors.flip(1)
        self._axes = torch.nn.functional.pad(axes, (0, 1))[:, :2]  # [latent, 2]

    @classmethod
    def of(cls, prior: StylePrior) -> Self:
        means, log_stds = prior.every()
        return cls(means, (2 * log_stds).exp())

    def outlines(self) -> list[list[list[float]]]:
        """Outline each style's Gaussian at two deviations."""
        angles = torch.arange(_OUTLINE_POINTS) * 2 * math.pi / _OUTLINE_POINTS
        circle = _DEVIATIONS * torch.stack([angles.cos(), angles.sin()], 1)
        values, vectors = torch.linalg.eigh(self._axes.T * self._variances[:, None] @ self._axes)
        rings = circle * values.clamp(min=0).sqrt()[:, None] @ vectors.mT
        return (rings + ((self._means - self._middle) @ self._axes)[:, None]).tolist()

    def points(self, latents: Tensor) -> list[list[float]]:
        """Place rows that start with the Gaussians' dimensions."""
        return ((latents[:, : len(self._middle)] - self._middle) @ self._axes).tolist()
