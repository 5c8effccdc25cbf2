"""What the baselines of §4.4 need besides their settings: fitted Gaussians, and classifiers."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.gmm_wae.settings import AutoencoderSettings
from penblend.training.loop import frozen_call
from penblend.training.tokens.rows import LabelledRows
from penblend.training.tokens.tokenizer import END

_STOP_WORDS = 50
_STYLE_LOG_ODDS = 2
_ADVERSARY_WIDTH = 64
# John et al.'s weights
_BAG, _STYLE_ENTROPY, _BAG_ENTROPY = 3, 1, 0.03


def fitted_gaussian(mean: Tensor, log_std: Tensor, style_dims: int) -> Tensor:
    """Fit a mean and a log deviation [2, dim] to one style's encodings [B, dim].

    To be fair to the baseline, the variance is Var(μ) + E[σ²], which its decoder saw in training.
    """
    variance = mean.var(0, correction=0) + (2 * log_std).exp().mean(0)
    fitted = torch.stack([mean.mean(0), variance.clamp(min=1e-12).log() / 2])
    if style_dims:  # the disentangled VAE writes from its style's mean, and content from N(0, I)
        fitted[1, :style_dims], fitted[:, style_dims:] = -20, 0
    return fitted


class Heads(nn.Module):
    """These classifiers shape the latent block in training, and are then dropped.

    `multitask` predicts the label from the style dims. `disentangle` adds the other terms of John
    et al. 2019: a bag of words from the content dims, and an adversary on each part.
    """

    content_tokens: Tensor

    def __init__(self, settings: AutoencoderSettings, examples: LabelledRows) -> None:
        super().__init__()
        self.settings = settings
        styles, vocabulary = len(examples.groups), examples.tokenizer.size
        self.style_dims = settings.style_dims or settings.latent
        self.label = nn.Linear(self.style_dims, styles)
        if settings.disentangle:
            content = settings.latent - self.style_dims
            self.bag = nn.Linear(content, vocabulary)
            self.style_adversary = _adversary(content, styles)
            self.bag_adversary = _adversary(self.style_dims, vocabulary)
            self.register_buffer("content_tokens", _content_tokens(examples), persistent=False)

    def forward(self, latent: Tensor, tokens: Tensor, styles: Tensor) -> dict[str, Tensor]:
        style, content = latent[:, : self.style_dims], latent[:, self.style_dims :]
        losses = {"multitask": self.settings.multitask * F.cross_entropy(self.label(style), styles)}
        if not self.settings.disentangle:
            return losses
        bag = latent.new_zeros(len(tokens), len(self.content_tokens))
        bag = F.normalize(bag.scatter_add(1, tokens, self.content_tokens[tokens]), p=1, dim=1)
        losses["disentangle"] = self.settings.disentangle * (
            _BAG * F.cross_entropy(self.bag(content), bag)
            - _STYLE_ENTROPY * _entropy_of_frozen(self.style_adversary, content)
            - _BAG_ENTROPY * _entropy_of_frozen(self.bag_adversary, style)
        )
        losses["adversaries"] = F.cross_entropy(
            self.style_adversary(content.detach()), styles
        ) + F.cross_entropy(self.bag_adversary(style.detach()), bag)
        return losses


def _adversary(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Linear(inputs, _ADVERSARY_WIDTH), nn.LeakyReLU(), nn.Linear(_ADVERSARY_WIDTH, outputs)
    )


def _entropy_of_frozen(adversary: nn.Module, inputs: Tensor) -> Tensor:
    log_p = frozen_call(adversary, inputs).log_softmax(1)
    return -(log_p.exp() * log_p).sum(1).mean()


def _content_tokens(examples: LabelledRows) -> Tensor:
    """Mark each token that is neither among the commonest nor typical of one style."""
    counts = 1 + torch.stack(
        [
            examples.tokens(rows).flatten().bincount(minlength=examples.tokenizer.size)
            for rows in examples.spread(1_000_000)
        ]
    )
    counts[:, END] = 1
    rates = counts / counts.sum(1, keepdim=True)
    others = (rates.sum(0) - rates) / max(len(rates) - 1, 1)
    content = ((rates / others).log() < _STYLE_LOG_ODDS).all(0).float()
    content[counts.sum(0).topk(_STOP_WORDS).indices] = content[END] = 0
    return content
