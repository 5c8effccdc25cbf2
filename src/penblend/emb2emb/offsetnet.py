"""The kinds of mapping Phi: OffsetNet, and the three that the paper compares it with.

The slide "Conclusion" only announces OffsetNet, so these follow the authors' code, with one block
and SELU for s. Theirs serve one direction. Ours have a bias b for each style, and serve them all.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.emb2emb.slotwise import context, context_size

_SHARPNESS = 2


class MLP(nn.Module):
    """It gives U s(W z + b).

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
    """It gives z + V s(W z + b).

    Unlike the authors', V starts at 0, so that a short run starts from the identity. The offset is
    in units of each number's `spread`, for the reason in `Emb2Emb.calibrate`.
    """

    def __init__(self, dim: int, width: int, styles: int, slotwise: bool = False) -> None:
        super().__init__(dim, width, styles, slotwise)
        nn.init.zeros_(self.outer.weight)
        nn.init.zeros_(self.outer.bias)

    def forward(self, z: Tensor, to: Tensor, spread: Tensor | float = 1) -> Tensor:
        return z + spread * super().forward(z, to)


class ResNet(OffsetNet):
    """It gives U s(OffsetNet(z))."""

    def __init__(self, dim: int, width: int, styles: int, slotwise: bool = False) -> None:
        super().__init__(dim, width, styles, slotwise)
        self.last = nn.Linear(dim, dim)

    def forward(self, z: Tensor, to: Tensor, spread: Tensor | float = 1) -> Tensor:
        return self.last(F.selu(super().forward(z, to, spread)))


class MeanOffset(nn.Module):
    """It gives z + the target's mean - the source's mean. The paper's factor is `strength`.

    The source's style is not given, so it is taken to be the nearest other than the target.
    """

    means: Tensor

    def __init__(self, dim: int, width: int, styles: int, slotwise: bool = False) -> None:
        super().__init__()
        self.register_buffer("means", torch.zeros(styles, dim))

    def forward(self, z: Tensor, to: Tensor, spread: Tensor | float = 1) -> Tensor:
        distances = torch.cdist(z, self.means).scatter(1, to[:, None], torch.inf)
        return z + self.means[to] - self.means[distances.argmin(1)]


KINDS = {"offsetnet": OffsetNet, "resnet": ResNet, "mlp": MLP, "mean-offset": MeanOffset}
