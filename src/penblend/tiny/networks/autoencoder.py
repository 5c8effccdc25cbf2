"""A model's weights, and the layout of its sentence vector: [content | latent | labels]."""

from collections.abc import Iterator
from typing import cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.gmm_wae.gaussians import StylePrior
from penblend.gmm_wae.network import RecurrentNetwork
from penblend.tiny.config import LatentConfig
from penblend.tiny.networks.classifier import NgramClassifier
from penblend.tiny.networks.slots import SlotNetwork

Network = RecurrentNetwork | SlotNetwork


class Autoencoder(nn.Module):
    """Only `slots` has a content block, and only recipes told the label have a labels block.

    The latent and labels blocks together are the decoder's condition.
    """

    def __init__(self, config: LatentConfig) -> None:
        super().__init__()
        self.settings = settings = config.settings
        styles = len(config.styles)
        self.content_dim = config.max_tokens * settings.slot if settings.network == "slots" else 0
        self.label_dim = 0 if settings.labels == "none" else styles
        condition = settings.latent + self.label_dim
        self.dim = self.content_dim + condition
        self.networks = nn.ModuleList(
            SlotNetwork(config, condition)
            if self.content_dim
            else RecurrentNetwork(settings, config.vocabulary, condition)
            for _ in range(styles if settings.labels == "separate" else 1)
        )
        self.prior = StylePrior(
            styles, settings.latent, settings.prior == "styles", settings.prior_spread
        )
        self.classifier = NgramClassifier(config.buckets, styles)
        self.bridge: nn.Module = nn.Identity()
        if settings.seq2seq == "mlp":
            width = settings.latent
            self.bridge = nn.Sequential(nn.Linear(width, width), nn.SELU(), nn.Linear(width, width))

    def network(self, style: int = 0) -> Network:
        return cast(Network, self.networks[style if len(self.networks) > 1 else 0])

    def route(self, weights: Tensor) -> Iterator[tuple[Network, Tensor]]:
        """Yield each network with its rows, chosen by the style weights that end each row."""
        chosen = weights[:, -len(self.networks) :].argmax(1)
        for style in chosen.unique().tolist():
            yield self.network(style), (chosen == style).nonzero()[:, 0]

    def gaussian(self, posterior: Tensor) -> tuple[Tensor, Tensor]:
        """Pass an encoder's output through the bottleneck, as a mean and a log deviation."""
        mean, log_std = posterior.float().chunk(2, -1)
        if self.settings.bottleneck == "stochastic":
            return mean, log_std.clamp(-10, 5)
        bounded = self.settings.bottleneck == "bounded"
        return self.bridge(mean.tanh() if bounded else mean), torch.full_like(mean, -torch.inf)

    def condition(self, latent: Tensor, weights: Tensor) -> Tensor:
        return torch.cat([latent, weights[:, : self.label_dim]], 1)

    def centres(self) -> Tensor:
        """Give each style's mean condition [styles, latent + labels]."""
        means, _ = self.prior.every()
        return self.condition(means, torch.eye(len(means), device=means.device))

    def encode(self, tokens: Tensor) -> Tensor:
        """Give vectors [B, dim]. Recipes that need a label get the classifier's guess."""
        guess = self.classifier(tokens)
        weights = F.one_hot(guess.argmax(1), guess.shape[1]).float()
        latent = weights.new_empty(len(tokens), self.settings.latent)
        for network, rows in self.route(weights):
            latent[rows] = self.gaussian(network.posterior(tokens[rows]))[0]
        condition = self.condition(latent, weights)
        if not isinstance(network := self.network(), SlotNetwork):
            return condition
        content = network.slots(tokens[:, :-1]).flatten(1)
        return torch.cat([F.pad(content, (0, self.content_dim - content.shape[1])), condition], 1)

    def split(self, vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Split vectors into slots [B, S, slot], and the condition."""
        slots = self.content_dim // self.settings.slot
        content = vectors[:, : self.content_dim].reshape(len(vectors), slots, self.settings.slot)
        return content, vectors[:, self.content_dim :]

    def settled(self, vectors: Tensor) -> Tensor:
        """Give vectors the style that their slots have now, or the editor would undo any change."""
        network = cast(SlotNetwork, self.network())
        style, _ = self.gaussian(network.slot_posterior(*network.tidy(self.split(vectors)[0])))
        return torch.cat([vectors[:, : self.content_dim], style], 1)
