"""The network of `tiny`, which keeps a sentence's tokens in slots beside its style."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.gmm_wae.decoder import Decoder
from penblend.gmm_wae.network import GaussianHead
from penblend.tiny.config import LatentConfig
from penblend.tiny.networks.editor import Editor
from penblend.training.tokens.tokenizer import END

_EMPTY_BELOW = 0.5  # a token's code has length 1


class SlotNetwork(nn.Module):
    """The content block has a unit-length code a token, and a small latent block has the style."""

    def __init__(self, config: LatentConfig, condition: int) -> None:
        super().__init__()
        settings, self.vocabulary = config.settings, config.vocabulary
        self.decoder = Decoder(settings, config.vocabulary, condition)
        self.editor = Editor(settings, config.paired)
        self.to_code = nn.Linear(settings.embedding, settings.slot, bias=False)
        self.pair_features = nn.Linear(2 * settings.slot, settings.encoder)
        self.to_latent = nn.Sequential(
            nn.Linear(settings.encoder, settings.encoder),
            nn.GELU(),
            GaussianHead(settings.encoder, settings.latent),
        )

    def context(self, tokens: Tensor) -> Tensor:
        """Give what the editor reads beside each slot [B, S, width], which here is nothing."""
        return torch.empty(*tokens.shape, 0, device=tokens.device)

    def slots(self, tokens: Tensor) -> Tensor:
        """Give each token's code [..., slot]. The end mark's is zero."""
        codes = F.normalize(self.to_code(self.decoder.embed(tokens)), dim=-1)
        return codes * (tokens != END)[..., None]

    def posterior(self, tokens: Tensor) -> Tensor:
        return self.slot_posterior(self.slots(tokens), (tokens != END).sum(1))

    def slot_posterior(self, slots: Tensor, lengths: Tensor) -> Tensor:
        pairs = torch.cat([F.pad(slots[:, :-1], (0, 0, 1, 0)), slots], -1) * slots.shape[-1] ** 0.5
        filled = torch.arange(slots.shape[1], device=slots.device) < lengths[:, None]
        features = F.gelu(self.pair_features(pairs)) * filled[..., None]
        return self.to_latent(features.sum(1) / lengths.clamp(min=1).sqrt()[:, None])

    def tidy(self, slots: Tensor) -> tuple[Tensor, Tensor]:
        """Make any content block unit codes with no gaps and one empty slot after them."""
        filled = slots.norm(dim=-1) >= _EMPTY_BELOW
        lengths = filled.sum(1)
        order = (~filled).long().argsort(dim=1, stable=True)[:, : int(lengths.max())]
        rows = torch.arange(len(slots), device=slots.device)[:, None]
        packed = F.normalize(slots[rows, order], dim=-1) * filled[rows, order, None]
        return F.pad(packed, (0, 0, 0, 1)), lengths

    def nearest_tokens(self, slots: Tensor) -> Tensor:
        codes = self.slots(torch.arange(self.vocabulary, device=slots.device))
        # An empty slot ties with every token, and the first of them is the end mark.
        blocks = slots.flatten(0, 1).split(512)
        return torch.cat([(block @ codes.T).argmax(1) for block in blocks]).view(slots.shape[:2])
