"""Fast gradient iterative modification, as Emb2Emb refines with it."""

from collections.abc import Callable

import torch
from torch import Tensor

STEP_SIZES = (0.1, 1, 10, 100)
_STEPS = 30

RowWise = Callable[[Tensor, Tensor], Tensor]  # (vectors [N, dim], their rows of `start` [N]) -> [N]


@torch.inference_mode(False)
def fgim(
    start: Tensor, loss: RowWise, confidence: RowWise, goal: float, spread: Tensor | float = 1
) -> Tensor:
    """For each row, the copy with the smallest step that reached `goal`, or else the surest.

    Losses are summed, not averaged, so that a row's path does not depend on its batch.
    Steps are taken in units of each number's `spread`.
    """
    answer, best = start.clone(), torch.full((len(start),), -torch.inf)
    for size in STEP_SIZES:
        rows = (best < goal).nonzero()[:, 0]
        z = start.clone()[rows]
        for step in range(_STEPS + 1):
            sure = confidence(z, rows)
            better = sure > best[rows]
            answer[rows[better]], best[rows[better]] = z[better], sure[better]
            rows, z = rows[sure < goal], z[sure < goal]
            if not len(rows) or step == _STEPS:
                break
            with torch.enable_grad():
                (gradient,) = torch.autograd.grad(loss(z.requires_grad_(), rows).sum(), z)
            z = z.detach() - size * spread**2 * gradient
    return answer
