"""Which label a sentence has, by kernel ridge regression from labelled vectors."""

import torch
from torch import Tensor

_RIDGE, _SHARPNESS = 0.2, 3
_LEAST_MARGIN = 0.2  # of a draft's label over the next one, where 1 is certainty


class Labeller:
    def __init__(self, vectors: Tensor, labels: Tensor) -> None:
        """Vectors have length 1. Each label counts equally, however many rows it has."""
        self._vectors, self._wanted = vectors, torch.nn.functional.one_hot(labels).float()
        sizes = self._wanted.sum(0)
        ridges = _RIDGE * (sizes / sizes.mean())[labels]
        self._inverse = torch.linalg.inv(self._nearness(vectors) + ridges.diag())
        self._votes = self._inverse @ self._wanted

    def __call__(self, vectors: Tensor) -> Tensor:
        """Give each vector its likeliest label."""
        return (self._nearness(vectors) @ self._votes).argmax(1)

    def margins(self) -> Tensor:
        """Find how far each row's label would lead all others, and 0, had the row been left out."""
        scores = self._wanted - self._votes / self._inverse.diag()[:, None]
        return (scores * self._wanted).sum(1) - (scores * (1 - self._wanted)).amax(1)

    def _nearness(self, vectors: Tensor) -> Tensor:
        return (_SHARPNESS * (vectors @ self._vectors.T - 1)).exp()


def is_clear(vectors: Tensor, labels: Tensor) -> Tensor:
    """Say of each row whether all the others clearly give it its label."""
    return Labeller(vectors, labels).margins() > _LEAST_MARGIN
