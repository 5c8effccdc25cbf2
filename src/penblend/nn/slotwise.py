"""Networks for vectors that are a row of slots [B, S, width], with one set of weights for all."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.nn.networks import EMPTY_BELOW

_REACH = 2  # neighbours on each side that a mapping sees
_POSITION_UNIT = 20


def context_size(width: int) -> int:
    return 2 * _REACH * width + 2


def context(slots: Tensor) -> Tensor:
    """For each slot, its neighbours and its distance from each end."""
    filled = slots.any(2, keepdim=True).cumsum(1)
    position = torch.cat([filled, filled[:, -1:] - filled], 2) / _POSITION_UNIT
    return torch.cat([*_neighbours(slots, _REACH), position], 2)


def _neighbours(slots: Tensor, reach: int) -> list[Tensor]:
    padded = F.pad(slots, (0, 0, reach, reach))
    return [padded[:, k : k + slots.shape[1]] for k in range(2 * reach + 1) if k != reach]


class Pooled(nn.Module):
    """Sums what `reader` says of each run of three slots."""

    SPAN = 3

    def __init__(self, reader: nn.Module) -> None:
        super().__init__()
        self.reader = reader

    def forward(self, slots: Tensor) -> Tensor:
        filled = slots.any(2, keepdim=True)
        answers = self.reader(torch.cat([slots, *_neighbours(slots, 1)], 2)) * filled
        return answers.sum(1) / filled.sum(1).clamp(min=1).sqrt()


def snapped(mapped: Tensor, source: Tensor, codes: Tensor) -> Tensor:
    """Each slot as the decoder would take it: empty, as it was, or the nearest of `codes`.

    The gradient passes straight through, so a move too small to change a token earns nothing.
    """
    with torch.no_grad():
        best = (mapped @ F.normalize(codes, dim=1).T).max(2)
        stays = (mapped * F.normalize(source, dim=2)).sum(2) >= best.values
        taken = torch.where(stays[..., None], source, codes[best.indices])
        filled = (mapped.norm(dim=2) >= EMPTY_BELOW * source.norm(dim=2)) & source.any(2)
    return taken * filled[..., None] + (mapped - mapped.detach())
