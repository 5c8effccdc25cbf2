"""Which label a sentence has, by kernel ridge regression from the real rows' vectors."""

import torch
from torch import Tensor

_RIDGE, _SHARPNESS = 0.2, 3
_USUAL_SHARE = 0.33  # of the real rows, which are less sure of their label than a new one must be


class Labeller:
    def __init__(self, vectors: Tensor, labels: Tensor) -> None:
        """Vectors have length 1. Each label counts equally, however many rows it has."""
        self._vectors, wanted = vectors, torch.nn.functional.one_hot(labels).float()
        ridges = _RIDGE * (wanted.sum(0) / wanted.sum(0).mean())[labels]
        inverse = torch.linalg.inv(self._nearness(vectors) + ridges.diag())
        self._votes = inverse @ wanted
        # What each row would score, had it been left out
        unseen = _margins(wanted - self._votes / inverse.diag()[:, None])
        own = [unseen[labels == label, label] for label in range(wanted.shape[1])]
        self.least = torch.stack([margins.quantile(_USUAL_SHARE) for margins in own]).clamp(min=0)

    def sureness(self, vectors: Tensor) -> Tensor:
        """[rows, labels]. It is above 0 where a row has that label as plainly as real rows do."""
        return _margins(self._nearness(vectors) @ self._votes) - self.least

    def _nearness(self, vectors: Tensor) -> Tensor:
        return (_SHARPNESS * (vectors @ self._vectors.T - 1)).exp()


def _margins(scores: Tensor) -> Tensor:
    """Each label's lead over the best of the others, or over 0."""
    first, second = torch.nn.functional.pad(scores, (0, 1)).topk(2).values.split(1, 1)
    return scores - torch.where(scores == first, second, first)
