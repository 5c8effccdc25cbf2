"""A batch's losses: GMM-WAE's J, and beside it the editor's."""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.gmm_wae.gaussians import StylePrior
from penblend.gmm_wae.loss import annealing, penalties, reconstruction
from penblend.gmm_wae.penalties import Posterior
from penblend.tiny.networks.autoencoder import Autoencoder
from penblend.tiny.networks.slots import SlotNetwork
from penblend.training.tokens.sequences import through_end
from penblend.training.tokens.tokenizer import END

_EDIT_WEIGHT = 2
_WRITING_OF_PAIRS = 0.25  # a model of pairs is mostly for rewriting


class Batch(NamedTuple):
    source: Tensor  # [B, S], the noised sentence, or the other half of a pair
    source_style: Tensor  # [B]
    target: Tensor  # [B, T]
    style: Tensor  # [B]
    script: Tensor  # [B, steps], the edits from source to target
    controls: Tensor | None  # [B, features], for pairs


class Objective(nn.Module):
    style_logits: Tensor

    def __init__(
        self, autoencoder: Autoencoder, paired: bool, heads: nn.Module | None, style_logits: Tensor
    ) -> None:
        """`style_logits` [styles, styles] is the classifier's mean answer on each style's text."""
        super().__init__()
        self.register_buffer("style_logits", style_logits, persistent=False)
        self.autoencoder, self.paired, self.heads = autoencoder, paired, heads
        settings = autoencoder.settings
        # The model's Gaussians are refitted at each checkpoint, so they cannot be this target.
        self.standard = None
        if settings.prior == "standard":
            self.standard = StylePrior(1, settings.latent, trainable=False)

    def forward(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        model, settings = self.autoencoder, self.autoencoder.settings
        network = model.network(int(batch.style[0]))
        source_mean, source_log_std = model.gaussian(network.posterior(batch.source))
        if settings.seq2seq == "no" and (batch.source_style != batch.style).any():
            mean, log_std = model.gaussian(network.posterior(batch.target))
            shift = self._shift(batch, mean - source_mean)
        else:
            mean, log_std, shift = source_mean, source_log_std, torch.zeros_like(source_mean)
        noise = log_std.exp() * torch.randn_like(mean)
        weights = F.one_hot(batch.style, len(model.prior.gaussians)).float()
        condition = model.condition(source_mean + shift + noise, weights)

        real = through_end(batch.target)
        word_dropout = settings.word_dropout * annealing(progress) if self.training else 0
        states = network.decoder(batch.target, condition, word_dropout)
        share = settings.writing * (_WRITING_OF_PAIRS if self.paired and model.content_dim else 1)
        some = _some_rows(real, share)
        tokens = reconstruction(network.decoder, states[some], condition[some], batch.target[some])
        losses = {"tokens": tokens}
        if isinstance(network, SlotNetwork):
            context = network.context(batch.source)
            slots, lengths = network.slots(batch.source), (batch.source != END).sum(1)
            memory = network.editor.read(slots, lengths, shift, context, batch.controls)
            edits = network.editor.loss(
                network.decoder, memory, states, condition, batch.script, batch.target
            )
            losses["edits"] = _EDIT_WEIGHT * edits / real.sum()

        # N(0, I) is for all styles together: holding each to it would erase the style.
        groups = batch.style if self.standard is None else torch.zeros_like(batch.style)
        prior, length = self.standard or model.prior, int(real.sum()) / len(real)
        posterior = Posterior(mean, log_std, mean + noise, groups, prior, length)
        losses |= penalties(posterior, settings, progress)
        if self.heads is not None:
            losses |= self.heads(posterior.sample, batch.target, batch.style)
        return losses

    @torch.no_grad()
    def _shift(self, batch: Batch, difference: Tensor) -> Tensor:
        """Give the move that rewriting will make, along the line between the two styles' means.

        The decoder is told nothing else of the target, or it would lean on what rewriting lacks.
        A pair moves the whole way. A noised sentence moves by the share of the usual gap between
        the two styles that the classifier finds between it and the clean one.
        """
        if self.standard is not None:  # its means are all zero, and there is no such line yet
            return difference
        means, _ = self.autoencoder.prior.every()
        line = means[batch.style] - means[batch.source_style]
        if self.paired:
            return line
        classifier, logits = self.autoencoder.classifier, self.style_logits
        moved = classifier(batch.target) - classifier(batch.source)
        usual = logits[batch.style] - logits[batch.source_style]
        contrast = F.one_hot(batch.style, len(means)) - F.one_hot(batch.source_style, len(means))
        share = (moved * contrast).sum(1) / (usual * contrast).sum(1).clamp(min=1e-3)
        return share.clamp(0, 3)[:, None] * line


def _some_rows(rows: Tensor, share: float) -> Tensor | slice:
    if share == 1:
        return slice(None)
    return torch.randperm(len(rows), device=rows.device)[: math.ceil(share * len(rows))]
