"""Emb2Emb's maps from a sentence vector to another, each told which style is wanted."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.emb2emb.slotwise import context, context_size

_SHARPNESS = 2


class MLP(nn.Module):
    """U s(W z + b_to). A bias for each style lets one mapping serve them all.

    A `slotwise` one maps each slot of z [B, S, dim], and W also reads the slot's context. Its s is
    ReLU, whose units can leave other tokens alone.
    """

    def __init__(self, dim: int, width: int, styles: int, slotwise: bool = False) -> None:
        super().__init__()
        self.slotwise = slotwise
        self.inner = nn.Linear(dim + slotwise * context_size(dim), width, bias=False)
        self.outer = nn.Linear(width, dim)
        self.wanted = nn.Embedding(styles, width)
        if slotwise:  # each unit starts as a detector of a few tokens, and deaf to their neighbours
            nn.init.zeros_(self.inner.weight)
            nn.init.normal_(self.inner.weight[:, :dim], std=_SHARPNESS * dim**-0.5)
            nn.init.constant_(self.wanted.weight, -_SHARPNESS / 2)

    def forward(self, z: Tensor, to: Tensor, spread: Tensor | float = 1) -> Tensor:
        if self.slotwise:
            z, to = torch.cat([z, context(z)], 2), to[:, None]
        hidden = self.inner(z) + self.wanted(to)
        return self.outer(F.relu(hidden) if self.slotwise else F.selu(hidden))


class OffsetNet(MLP):
    """z + V s(W z), which starts as the identity. It moves each number by its `spread`."""

    def __init__(self, dim: int, width: int, styles: int, slotwise: bool = False) -> None:
        super().__init__(dim, width, styles, slotwise)
        nn.init.zeros_(self.outer.weight)
        nn.init.zeros_(self.outer.bias)

    def forward(self, z: Tensor, to: Tensor, spread: Tensor | float = 1) -> Tensor:
        return z + spread * super().forward(z, to)


class ResNet(OffsetNet):
    """U s(OffsetNet(z))"""

    def __init__(self, dim: int, width: int, styles: int, slotwise: bool = False) -> None:
        super().__init__(dim, width, styles, slotwise)
        self.last = nn.Linear(dim, dim)

    def forward(self, z: Tensor, to: Tensor, spread: Tensor | float = 1) -> Tensor:
        return self.last(F.selu(super().forward(z, to, spread)))


class MeanOffset(nn.Module):
    """z + mean of the target - mean of the source, which is the nearest other style."""

    means: Tensor

    def __init__(self, dim: int, width: int, styles: int, slotwise: bool = False) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(styles, dim))

    def forward(self, z: Tensor, to: Tensor, spread: Tensor | float = 1) -> Tensor:
        distances = torch.cdist(z, self.means).scatter(1, to[:, None], torch.inf)
        return z + self.means[to] - self.means[distances.argmin(1)]


MAPPINGS = {"offsetnet": OffsetNet, "resnet": ResNet, "mlp": MLP, "mean-offset": MeanOffset}
