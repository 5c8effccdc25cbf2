"""Regularisers of the latent block. Each is weighted by the setting of the same name.

GMM-WAE has only `mmd` and `unit_variance`, and its VAE baselines only `kl`. The rest are `tiny`'s.
"""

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
    """It holds a batch's encodings [B, dim], and the Gaussians that they should follow."""

    mean: Tensor
    log_std: Tensor
    sample: Tensor
    styles: Tensor
    prior: StylePrior
    length: float = 1  # the mean number of tokens in a row


def mmd(q: Posterior) -> Tensor:
    """Compare the encodings with draws from their Gaussians (eq. 3.4). This trains both."""
    return mmd_squared(q.sample, q.prior.sample(q.styles, torch.randn_like(q.sample)), q.styles)


def unit_variance(q: Posterior) -> Tensor:
    """Give KL(N(μ, σ²) ‖ N(μ, I)) (eq. 4.3), which stops the encoder turning deterministic.

    The thesis sums over the sentences. Its weight is for the mean, which its released code takes.
    """
    return 0.5 * ((2 * q.log_std).exp() - 1 - 2 * q.log_std).sum(1).mean()


def kl(q: Posterior) -> Tensor:
    """Give a VAE's KL (eq. 3.2), from each encoding to its Gaussian."""
    mean, log_std = q.prior.of(q.styles)
    log_ratio = 2 * (q.log_std - log_std)
    distance = ((q.mean - mean) / log_std.exp()).square()
    return 0.5 * (log_ratio.exp() + distance - 1 - log_ratio).sum(1).mean()


def rate(q: Posterior) -> Tensor:
    """Give the KL per token, which keeps most words out of a block that is meant for style."""
    return kl(q) / q.length


def mixture(q: Posterior) -> Tensor:
    """Give the cross-entropy of the style under the mixture (eq. 4.1), with equal weights."""
    return F.cross_entropy(q.prior.log_density(q.sample), q.styles)


def push_apart(q: Posterior) -> Tensor:
    """Put a hinge on the distances between Gaussians, which the thesis leaves to future work."""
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
