"""The autoencoder's losses."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.data.tokenizer import END
from penblend.nn.autoencoder import Autoencoder
from penblend.nn.networks import SlotNetwork
from penblend.nn.penalties import PENALTIES, Posterior
from penblend.nn.prior import StylePrior
from penblend.nn.sequences import through_end

_ANNEALING_SHARE = 0.5  # of the run, over which the KL weight and word dropout rise


class Batch(NamedTuple):
    source: Tensor  # [B, S], the noised sentence, or the other half of a pair
    source_style: Tensor  # [B]
    target: Tensor  # [B, T]
    style: Tensor  # [B]
    script: Tensor  # [B, steps], the edits from source to target


class Objective(nn.Module):
    def __init__(self, autoencoder: Autoencoder, paired: bool, heads: nn.Module | None) -> None:
        super().__init__()
        self.autoencoder, self.paired, self.heads = autoencoder, paired, heads
        settings, styles = autoencoder.settings, len(autoencoder.prior.gaussians)
        # The model's own Gaussians are refitted at each checkpoint, so they cannot be this target.
        self.standard = None
        if settings.prior == "standard":
            self.standard = StylePrior(styles, settings.latent, trainable=False)

    def forward(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        model, settings = self.autoencoder, self.autoencoder.settings
        network = model.network(int(batch.style[0]))
        annealed = min(progress / _ANNEALING_SHARE, 1)
        source_mean, source_log_std = model.gaussian(network.posterior(batch.source))
        if (batch.source_style != batch.style).any():
            mean, log_std = model.gaussian(network.posterior(batch.target))
            shift = self._shift(batch, mean - source_mean)
        else:
            mean, log_std, shift = source_mean, source_log_std, torch.zeros_like(source_mean)
        noise = log_std.exp() * torch.randn_like(mean)
        weights = F.one_hot(batch.style, len(model.prior.gaussians)).float()
        condition = model.condition(source_mean + shift + noise, weights)

        real = through_end(batch.target)
        word_dropout = settings.word_dropout * annealed if self.training else 0
        states = network.decoder(batch.target, condition, word_dropout)
        tokens = network.decoder.loss(
            states[real], condition[real.nonzero()[:, 0]], batch.target[real]
        )
        losses = {"tokens": tokens / real.sum()}
        if isinstance(network, SlotNetwork):
            lengths = (batch.source != END).sum(1)
            memory = network.editor.read(network.slots(batch.source), lengths, shift)
            edits = network.editor.loss(
                network.decoder, memory, states, condition, batch.script, batch.target
            )
            losses["edits"] = edits / real.sum()

        posterior = Posterior(
            mean, log_std, mean + noise, batch.style, self.standard or model.prior
        )
        for name, penalty in PENALTIES.items():
            if weight := getattr(settings, name):
                losses[name] = weight * (annealed if name == "kl" else 1) * penalty(posterior)
        if self.heads is not None:
            losses |= self.heads(posterior.sample, batch.target, batch.style)
        return losses

    @torch.no_grad()
    def _shift(self, batch: Batch, difference: Tensor) -> Tensor:
        """The move that rewriting will make: along the line between the two styles' means.

        The decoder is told nothing else of the target, or it would lean on what rewriting lacks.
        A pair moves the whole way, and a noised sentence as far as the noise moved it.
        """
        if self.standard is not None:  # its means are all zero, and there is no such line yet
            return difference
        means, _ = self.autoencoder.prior.every()
        line = means[batch.style] - means[batch.source_style]
        if self.paired:
            return line
        share = (difference * line).sum(1) / line.square().sum(1).clamp(min=1e-6)
        return share.clamp(0, 3)[:, None] * line
