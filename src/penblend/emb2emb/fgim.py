"""Fast gradient iterative modification (Wang et al. 2019), which refines a mapping's answer.

The slide "Conclusion" only announces it, so this follows the authors' code: z <- z - size * the
loss's gradient, until the classifier is satisfied.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from penblend.emb2emb.classifier import style_loss
from penblend.emb2emb.losses import row_losses
from penblend.emb2emb.network import Emb2Emb
from penblend.emb2emb.stored_vectors import Moves

_STEP_SIZES = (0.1, 1, 10, 100)
_STEPS = 30

RowWise = Callable[[Tensor, Tensor], Tensor]  # (vectors [N, dim], their rows of `start` [N]) -> [N]


@torch.inference_mode(False)
def fgim(
    start: Tensor, loss: RowWise, confidence: RowWise, goal: float, spread: Tensor | float = 1
) -> Tensor:
    """Find for each row the copy with the smallest step that reached `goal`, or else the surest.

    The authors average the losses. We sum them, so that a row's path does not depend on its batch,
    and step in units of each number's `spread`, as the mapping does.
    """
    answer, best = start.clone(), torch.full((len(start),), -torch.inf)
    for size in _STEP_SIZES:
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


def refined(network: Emb2Emb, mapped: Tensor, source: Tensor, to: Tensor, full: bool) -> Tensor:
    """Follow the classifier's loss, or the `full` loss that the mapping was trained on."""
    settings = network.settings

    def loss(z: Tensor, rows: Tensor) -> Tensor:
        if not full:
            return style_loss(network.classifier, z, to[rows])
        batch = Moves(source[rows], source[rows], to[rows])
        terms = row_losses(network, batch, z, z, settings.style_weight)
        return torch.stack(list(terms.values())).sum(0)

    @torch.no_grad()
    def confidence(z: Tensor, rows: Tensor) -> Tensor:
        return (-style_loss(network.classifier, z, to[rows])).exp()

    return fgim(mapped, loss, confidence, 1 - settings.fgim_threshold, network.spread)
