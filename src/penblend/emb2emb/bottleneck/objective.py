"""Denoising: each sentence is written back from a spoiled vector."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from penblend.emb2emb.bottleneck.config import BottleneckSettings
from penblend.emb2emb.bottleneck.decoder import Decoder

_NEIGHBOURS, _COMMON = 8, 4000  # tokens


class Batch(NamedTuple):
    tokens: Tensor  # [B, T]
    attention_mask: Tensor  # [B, T]


class Denoising(nn.Module):
    """A token is swapped for a like one only where it is placed, and stays among the words.

    So the decoder takes a sentence's shape from one half, and its choice of words from the other.
    """

    neighbours: Tensor

    def __init__(self, decoder: Decoder, settings: BottleneckSettings, counts: Tensor) -> None:
        """`counts` [vocabulary] are of the training text's tokens."""
        super().__init__()
        self.decoder, self.settings = decoder, settings
        codes, used = decoder.bridge.encoder.codes, counts.nonzero()[:, 0]
        common = used[counts[used].argsort(descending=True, stable=True)[:_COMMON]]
        nearest = (codes[used] @ codes[common].T).topk(min(_NEIGHBOURS + 1, len(common))).indices
        neighbours = torch.arange(len(codes))[:, None].repeat(1, nearest.shape[1])
        self.register_buffer("neighbours", neighbours.index_copy(0, used, common[nearest]), False)

    def forward(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        with torch.autocast(batch.tokens.device.type, enabled=False):
            vectors = self.spoiled(*batch)
        return {"tokens": self.decoder.loss(vectors, *batch)}

    def spoiled(self, tokens: Tensor, attention_mask: Tensor) -> Tensor:
        settings, rows = self.settings, len(tokens)
        deletion, swap = torch.rand(2, *tokens.shape, device=tokens.device)
        blur = torch.rand(rows, 1, device=tokens.device)
        like = self.neighbours[tokens, torch.randint_like(tokens, self.neighbours.shape[1])]
        parts = self.decoder.bridge.encoder.parts(
            tokens, like.where(swap < settings.swapped, tokens)
        )
        vectors = (parts * (attention_mask & (deletion >= settings.deleted))[..., None]).sum(1)
        size = vectors.square().mean(1, keepdim=True).sqrt()
        return vectors + 2 * settings.blur * blur * size * torch.randn_like(vectors)
