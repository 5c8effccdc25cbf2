"""The discriminator D, which keeps a mapping's vectors among those that the decoder can read.

Both formulas are on the slide "Adversarial loss term". The authors step D before each step of the
mapping. Here each loss reaches only its own network, so that one step of one loop trains both.
"""

import torch.nn.functional as F
from torch import Tensor, nn

from penblend.training.loop import frozen_call


def discriminator(dim: int, width: int = 300) -> nn.Module:
    """Build D, which gives the log odds that a vector came from the encoder."""
    return nn.Sequential(
        nn.Linear(dim, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 1)
    )


def discriminator_loss(disc: nn.Module, real: Tensor, mapped: Tensor) -> Tensor:
    """Give the mean of -log D(real) - log(1 - D(mapped)), which trains D."""
    return -(F.logsigmoid(disc(real)) + F.logsigmoid(-disc(mapped.detach()))).mean()


def adversarial_loss(disc: nn.Module, mapped: Tensor) -> Tensor:
    """Give L_adv = -log D(mapped) for each row, which trains the mapping.

    The authors' code has log(1 - D(mapped)), whose gradient fades as D grows sure.
    """
    return -F.logsigmoid(frozen_call(disc, mapped)[:, 0])
