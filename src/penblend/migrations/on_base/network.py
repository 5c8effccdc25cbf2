"""The tiny network on a pretrained base, which lends it words, a reader and a writer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.gmm_wae.decoder import Decoder
from penblend.migrations.on_base.adapted import AdaptedDecoder
from penblend.migrations.on_base.backbone import Backbone
from penblend.migrations.on_base.config import OnBaseConfig
from penblend.tiny.networks.editor import Editor
from penblend.tiny.networks.slots import SlotNetwork
from penblend.training.tokens.sequences import through_end
from penblend.training.tokens.tokenizer import END


class LentDecoder(Decoder):
    """It reads the tokens past its vocabulary with embeddings that the base has `lent`.

    They are never written: the last output stands for them all.
    """

    lent: Tensor

    def embed(self, tokens: Tensor) -> Tensor:
        last = len(self.bias) - 1
        learned = self.embedding(tokens.clamp(max=last))
        return torch.where((tokens < last)[..., None], learned, self.lent[tokens]) * self.scale

    def log_likelihood(self, tokens: Tensor, condition: Tensor) -> Tensor:
        outputs = tokens.clamp(max=len(self.bias) - 1)
        return self._summed_log_p(self(tokens, condition), condition, outputs)


class PretrainedNetwork(SlotNetwork):
    """Call `attach` before use. The base's weights are never in the state dict."""

    embedding_mean: Tensor
    embedding_axes: Tensor
    state_mean: Tensor
    state_std: Tensor

    def __init__(self, config: OnBaseConfig) -> None:
        settings, base, condition = config.settings, config.base, config.settings.latent
        super().__init__(config, condition)
        self.decoder = LentDecoder(settings, base.learned, condition)
        self.decoder.unwritable.append(base.learned - 1)
        self.editor = Editor(settings, config.paired, context=settings.encoder)
        self.adapted = AdaptedDecoder(base, settings.adapter, config.vocabulary, condition)
        self.from_base = nn.Linear(base.width, settings.encoder, bias=False)
        self.probe = nn.Linear(base.width, len(config.styles))
        self.register_buffer("embedding_mean", torch.zeros(base.width))
        self.register_buffer("embedding_axes", torch.zeros(base.width, settings.embedding))
        self.register_buffer("state_mean", torch.zeros(base.width))
        self.register_buffer("state_std", torch.ones(base.width))

    def attach(self, backbone: Backbone) -> None:
        self.adapted.attach(backbone)
        reduced = (
            backbone.embeddings @ self.embedding_axes - self.embedding_mean @ self.embedding_axes
        )
        self.decoder.lent = F.normalize(reduced[self.adapted.base_ids], dim=1)

    def read(self, tokens: Tensor) -> Tensor:
        """Give the frozen base's states [B, S, width], standardised."""
        states = self.adapted.backbone.read(self.adapted.base_ids[tokens], (tokens != END).sum(1))
        return (states - self.state_mean) / self.state_std

    def context(self, tokens: Tensor) -> Tensor:
        return self.from_base(self.read(tokens)) / 4

    def style_logits(self, tokens: Tensor) -> Tensor:
        """Tell each row's style from the mean of the base's states."""
        real = through_end(tokens)[..., None]
        return self.probe((self.read(tokens) * real).sum(1) / real.sum(1))
