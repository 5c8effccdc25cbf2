"""Which label a sentence has, by ridge regression from the real rows' vectors."""

import torch
from torch import Tensor

_RIDGE = 0.5
_USUAL_SHARE = 0.25  # of the real rows, which are less sure of their label than a new one must be


class Labeller:
    def __init__(self, vectors: Tensor, labels: Tensor) -> None:
        """Each label counts equally, however many rows it has."""
        wanted = torch.nn.functional.one_hot(labels).float()
        weights = (wanted.sum(0).mean() / wanted.sum(0))[labels, None]
        spread = vectors.T @ (weights * vectors) + _RIDGE * torch.eye(vectors.shape[1])
        influences = torch.linalg.solve(spread, (weights * vectors).T)
        self._matrix = influences @ wanted
        # What each row would score, had it been left out
        leverage = (vectors * influences.T).sum(1, keepdim=True)
        unseen = _margins((vectors @ self._matrix - leverage * wanted) / (1 - leverage))
        own = [unseen[labels == label, label] for label in range(wanted.shape[1])]
        self.least = torch.stack([margins.quantile(_USUAL_SHARE) for margins in own]).clamp(min=0)

    def sureness(self, vectors: Tensor) -> Tensor:
        """[rows, labels]. It is above 0 where a row has that label as plainly as real rows do."""
        return _margins(vectors @ self._matrix) - self.least


def _margins(scores: Tensor) -> Tensor:
    """Each label's lead over the best of the others, or over 0."""
    first, second = torch.nn.functional.pad(scores, (0, 1)).topk(2).values.split(1, 1)
    return scores - torch.where(scores == first, second, first)
