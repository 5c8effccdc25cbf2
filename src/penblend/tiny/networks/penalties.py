"""Regularisers of the latent block. Each is weighted by the setting of the same name."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from penblend.gmm_wae.gaussians import StylePrior
from penblend.gmm_wae.mmd import mmd_squared

_PUSH_MARGIN = 10  # in standard deviations


@dataclass(frozen=True)
class Posterior:
    """A batch's encodings [B, dim], and the Gaussians that they should follow."""

    mean: Tensor
    log_std: Tensor
    sample: Tensor
    styles: Tensor
    prior: StylePrior
    length: float = 1  # the mean number of tokens in a row


def mmd(q: Posterior) -> Tensor:
    mean, log_std = q.prior.of(q.styles)
    return mmd_squared(q.sample, mean + log_std.exp() * torch.randn_like(mean), q.styles)


def unit_variance(q: Posterior) -> Tensor:
    """KL(N(mu, sigma²) ‖ N(mu, I)), which stops a stochastic encoder turning deterministic."""
    return 0.5 * ((2 * q.log_std).exp() - 1 - 2 * q.log_std).sum(1).mean()


def kl(q: Posterior) -> Tensor:
    mean, log_std = q.prior.of(q.styles)
    log_ratio = 2 * (q.log_std - log_std)
    distance = ((q.mean - mean) / log_std.exp()).square()
    return 0.5 * (log_ratio.exp() + distance - 1 - log_ratio).sum(1).mean()


def rate(q: Posterior) -> Tensor:
    """The KL per token. It keeps most of a sentence's words out of a block meant for its style."""
    return kl(q) / q.length


def mixture(q: Posterior) -> Tensor:
    """The cross-entropy of the style under the mixture of Gaussians."""
    return F.cross_entropy(q.prior.log_density(q.sample), q.styles)


def push_apart(q: Posterior) -> Tensor:
    """A hinge on the distance from each row's Gaussian to every other style's."""
    row_mean, row_log_std = q.prior.of(q.styles)
    mean, log_std = (part.detach() for part in q.prior.every())
    # Detached, or shrinking the Gaussians would count as parting them.
    spread = (row_log_std.detach().exp()[:, None] + log_std.exp()) / 2
    distance = ((row_mean[:, None] - mean) / spread).norm(dim=-1)
    others = 1 - F.one_hot(q.styles, len(mean))
    return (F.relu(1 - distance / _PUSH_MARGIN).square() * others).sum() / others.sum().clamp(min=1)


PENALTIES: dict[str, Callable[[Posterior], Tensor]] = {
    penalty.__name__: penalty for penalty in (mmd, unit_variance, kl, rate, mixture, push_apart)
}
