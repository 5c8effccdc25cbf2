"""Mapping a vector that is a row of slots [B, S, width], with one set of weights for all.

The paper has no such vectors. Mapped whole, they scored a tenth of the BLEU.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_REACH = 2  # neighbours on each side that a mapping sees
_POSITION_UNIT = 20
_DROPPED_BELOW = 0.5  # of its length before the mapping


def slots_of(vectors: Tensor, shape: tuple[int, int]) -> Tensor:
    """Take the slots [B, S, width], without those past the last one that any row fills."""
    slots = vectors[:, : shape[0] * shape[1]].unflatten(1, shape)
    return slots[:, : int((slots.any(2).any(0) * torch.arange(shape[0])).max()) + 1]


def context_size(width: int) -> int:
    return 2 * _REACH * width + 2


def context(slots: Tensor) -> Tensor:
    """Give each slot's neighbours, and its distance from each end."""
    filled = slots.any(2, keepdim=True).cumsum(1)
    position = torch.cat([filled, filled[:, -1:] - filled], 2) / _POSITION_UNIT
    return torch.cat([*_neighbours(slots, _REACH), position], 2)


def _neighbours(slots: Tensor, reach: int) -> list[Tensor]:
    padded = F.pad(slots, (0, 0, reach, reach))
    return [padded[:, k : k + slots.shape[1]] for k in range(2 * reach + 1) if k != reach]


class Pooled(nn.Module):
    """It sums what `reader` says of each run of three slots."""

    SPAN = 3

    def __init__(self, reader: nn.Module) -> None:
        super().__init__()
        self.reader = reader

    def forward(self, slots: Tensor) -> Tensor:
        filled = slots.any(2, keepdim=True)
        answers = self.reader(torch.cat([slots, *_neighbours(slots, 1)], 2)) * filled
        return answers.sum(1) / filled.sum(1).clamp(min=1).sqrt()


def snapped(mapped: Tensor, source: Tensor, codes: Tensor, glued: Tensor) -> Tensor:
    """Make each slot one that the decoder can take: empty, as it was, or the nearest of `codes`.

    `glued` marks the codes that continue a word. So that no word is broken, one of several slots
    is only kept or dropped, and as a whole. The gradient passes straight through.
    """
    with torch.no_grad():
        directions = F.normalize(codes, dim=1)
        continues = glued[(source @ directions.T).argmax(2)]
        word = (~continues).cumsum(1)
        same_word = (word[:, :, None] == word[:, None]).float()  # [B, S, S]
        left = mapped.norm(dim=2) / source.norm(dim=2).clamp(min=1e-9)
        filled = (same_word @ left[..., None])[..., 0] >= _DROPPED_BELOW * same_word.sum(2)
        filled |= ~(filled & source.any(2)).any(1, keepdim=True)  # never a whole sentence
        best = (mapped @ directions.T).masked_fill(glued, -torch.inf).max(2)
        stays = (mapped * F.normalize(source, dim=2)).sum(2) >= best.values
        taken = torch.where(
            (stays | (same_word.sum(2) > 1))[..., None], source, codes[best.indices]
        )
    return taken * (filled & source.any(2))[..., None] + (mapped - mapped.detach())
