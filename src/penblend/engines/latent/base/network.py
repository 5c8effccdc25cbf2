"""The default network on a pretrained base, which lends it words, a reader and a writer."""

from collections.abc import Callable
from typing import Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.engines.latent.base.adapted import AdaptedDecoder
from penblend.engines.latent.base.backbone import Backbone
from penblend.engines.latent.config import LatentConfig
from penblend.engines.latent.networks.networks import SlotNetwork
from penblend.tokens.sequences import through_end
from penblend.tokens.tokenizer import END

_FITTED_TOKENS = 10_000


class PretrainedNetwork(SlotNetwork):
    """Call `attach` before use. The base's own weights are never in the state dict."""

    embedding_mean: Tensor
    embedding_axes: Tensor
    state_mean: Tensor
    state_std: Tensor

    def __init__(self, config: LatentConfig, condition: int) -> None:
        settings, base = config.settings, config.base
        assert base is not None
        super().__init__(config, condition, base.learned, settings.encoder)
        self.adapted = AdaptedDecoder(base, settings.adapter, config.vocabulary, condition)
        self.from_base = nn.Linear(base.width, settings.encoder, bias=False)
        nn.init.zeros_(self.from_base.weight)
        self.probe = nn.Linear(base.width, len(config.styles))
        self.dropout = nn.Dropout(settings.dropout)
        self.register_buffer("embedding_mean", torch.zeros(base.width))
        self.register_buffer("embedding_axes", torch.zeros(base.width, settings.embedding))
        self.register_buffer("state_mean", torch.zeros(base.width))
        self.register_buffer("state_std", torch.ones(base.width))

    @property
    def writer(self) -> AdaptedDecoder:
        return self.adapted

    @torch.no_grad()
    def begin(self, backbone: Backbone, base_ids: Tensor, sample: Tensor) -> None:
        """Start from the base's embeddings, and measure its states on `sample` [B, S]."""
        self.adapted.base_ids.copy_(base_ids)
        common = backbone.embeddings[base_ids[:_FITTED_TOKENS]]
        self.embedding_mean.copy_(common.mean(0))
        variances, axes = torch.linalg.eigh(common.T.cov())
        axes = (axes / variances.clamp(min=1e-12) ** 0.25).flip(1)  # half whitened
        size = self.embedding_axes.shape[1]
        self.embedding_axes.copy_(F.pad(axes, (0, size))[:, :size])
        self.attach(backbone)
        table = self.decoder.embedding.weight
        table.copy_(self.decoder.lent[: len(table)])
        states = self.read(sample)[through_end(sample)]
        self.state_mean.copy_(states.mean(0))
        self.state_std.copy_(states.std(0).clamp(min=1e-6))

    def attach(self, backbone: Backbone) -> None:
        self.adapted.attach(backbone)
        reduced = (
            backbone.embeddings @ self.embedding_axes - self.embedding_mean @ self.embedding_axes
        )
        self.decoder.lent = F.normalize(reduced[self.adapted.base_ids], dim=1)

    def read(self, tokens: Tensor) -> Tensor:
        """The frozen base's states [B, S, width], standardised."""
        states = self.adapted.backbone.read(self.adapted.base_ids[tokens], (tokens != END).sum(1))
        return (states - self.state_mean) / self.state_std

    def context(self, tokens: Tensor, states: Tensor | None = None) -> Tensor:
        return self.from_base(self.dropout(self.read(tokens) if states is None else states)) / 4

    def summary(self, tokens: Tensor) -> Tensor:
        """[B, width], from which `probe` tells the style."""
        real = through_end(tokens)[..., None]
        return (self.read(tokens) * real).sum(1) / real.sum(1)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Moving to a device takes the base along."""
        self.adapted.backbone.model._apply(fn)
        return super()._apply(fn, recurse)
