"""The latent block on a plane, for drawing."""

import math
from collections.abc import Sequence

import torch

from penblend.engines.latent.parts import LatentParts
from penblend.engines.protocols import Point

_OUTLINE_POINTS = 48
_DEVIATIONS = 2


class Plane:
    """The plane is that of the two principal axes of the prior, which no data can change."""

    def __init__(self, parts: LatentParts) -> None:
        self._coder = parts
        self._means, log_stds = parts.autoencoder.prior.every()
        self._variances, self._middle = (2 * log_stds).exp(), self._means.mean(0)
        apart = self._means - self._middle
        covariance = apart.T @ apart / len(apart) + self._variances.mean(0).diag()
        axes = torch.linalg.eigh(covariance).eigenvectors.flip(1)
        self._axes = torch.nn.functional.pad(axes, (0, 1))[:, :2]  # [latent, 2]

    def outlines(self) -> list[list[Point]]:
        """Each style's Gaussian at two deviations."""
        angles = torch.arange(_OUTLINE_POINTS) * 2 * math.pi / _OUTLINE_POINTS
        circle = _DEVIATIONS * torch.stack([angles.cos(), angles.sin()], 1)
        values, vectors = torch.linalg.eigh(self._axes.T * self._variances[:, None] @ self._axes)
        rings = circle * values.clamp(min=0).sqrt()[:, None] @ vectors.mT
        return (rings + ((self._means - self._middle) @ self._axes)[:, None]).tolist()

    @torch.inference_mode()
    def points(self, texts: Sequence[str]) -> list[Point]:
        """A text too long for the vector is placed by its start."""
        parts = self._coder
        rows = [row[: parts.config.max_tokens] for row in parts.tokenizer.encode(texts)]
        _, condition = parts.autoencoder.split(parts.encode(rows))
        return ((condition[:, : len(self._middle)] - self._middle) @ self._axes).tolist()
