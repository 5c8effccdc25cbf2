"""The loss of eq. 4.4: J = J_AE + λ_KL J_KL + λ_MMD MMD.

The terms are kept apart by name for the log, and the training loop adds them up. The weights are
the settings `unit_variance` and `mmd`. With other weights, J is a baseline's (eq. 3.2, 3.5, 3.6).
"""

import torch
from torch import Tensor

from penblend.gmm_wae.decoder import Decoder
from penblend.gmm_wae.penalties import PENALTIES, Posterior
from penblend.gmm_wae.settings import AutoencoderSettings
from penblend.training.tokens.sequences import through_end

_ANNEALING_SHARE = 0.5


def annealing(progress: float) -> float:
    """Rise from 0 to 1 over half the run, as a VAE's KL weight and its word dropout must."""
    return min(progress / _ANNEALING_SHARE, 1)


def reconstruction(decoder: Decoder, states: Tensor, latent: Tensor, target: Tensor) -> Tensor:
    """Give J_AE (eq. 3.1) of `target` [B, T], from the decoder's states under `latent`.

    The thesis sums over the tokens, but its weights are for the mean. Its Algorithm 1 draws z from
    the prior. It must come from the posterior, or the decoder would learn nothing of its input.
    """
    real = through_end(target)
    return decoder.loss(states[real], latent[real.nonzero()[:, 0]], target[real]) / real.sum()


def penalties(q: Posterior, settings: AutoencoderSettings, progress: float) -> dict[str, Tensor]:
    """Give the other terms of J, each times its weight."""
    terms = {}
    with torch.autocast(q.mean.device.type, enabled=False):  # distances need every digit
        for name, penalty in PENALTIES.items():
            if weight := getattr(settings, name):
                terms[name] = weight * (annealing(progress) if name == "kl" else 1) * penalty(q)
    return terms
