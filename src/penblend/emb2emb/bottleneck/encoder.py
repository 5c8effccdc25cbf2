"""A sentence as one vector: [the sum of its tokens' codes | the same, each turned by its place].

The first half says which words there are, wherever they stand, so one move changes a word
anywhere. The second says where they go. A code is the base's own embedding, partly whitened.
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

_FASTEST = math.pi  # radians a token
_WHITENING = 0.2  # a power; at 0.5 it would be whole, and like words would no longer be near
_ALL_TOKENS = 0.2  # their weight, beside 1 for those of the text


class Encoder(nn.Module):
    centre: Tensor
    basis: Tensor
    codes: Tensor  # [vocabulary, half], each of length 1, after `stand_on`

    def __init__(self, width: int, latent: int) -> None:
        super().__init__()
        self.half_dim = min(latent // 4, width // 2) * 2
        self.register_buffer("centre", torch.empty(width))
        self.register_buffer("basis", torch.empty(width, self.half_dim))
        self.register_buffer("codes", None, persistent=False)

    def fit(self, embeddings: Tensor, counts: Tensor) -> None:
        """Keep the directions in which the tokens differ most, above all those of the text."""
        shares = counts.sqrt() / counts.sqrt().sum() + _ALL_TOKENS / len(counts)
        shares /= shares.sum()
        self.centre = shares @ embeddings
        apart = (embeddings - self.centre) * shares.sqrt()[:, None]
        variances, directions = torch.linalg.eigh(apart.T @ apart)
        variances = variances.clamp(min=1e-3 * variances.mean())
        self.basis = (directions / variances**_WHITENING)[:, -self.half_dim :].contiguous()

    def stand_on(self, embeddings: Tensor) -> None:
        self.codes = F.normalize((embeddings - self.centre) @ self.basis)

    def parts(self, words: Tensor, placed: Tensor) -> Tensor:
        """Give what each token adds [B, T, dim]. Only noise makes the halves' tokens differ."""
        places = torch.arange(placed.shape[1], device=placed.device)
        return torch.cat([self.codes[words], self._turned(self.codes[placed], places)], 2)

    def forward(self, tokens: Tensor, attention_mask: Tensor) -> Tensor:
        return (self.parts(tokens, tokens) * attention_mask[..., None]).sum(1)

    def seen_from(self, vectors: Tensor, places: Tensor) -> Tensor:
        """Give the words, and each place's code with the others as noise [B, T, 2, half]."""
        words, placed = vectors.chunk(2, 2)
        return torch.stack([words, self._turned(placed, -places)], 2)

    def _turned(self, codes: Tensor, places: Tensor) -> Tensor:
        """Rotate each pair of numbers at another speed, so codes at different places cancel."""
        pairs = self.half_dim // 2
        # The golden ratio spreads the speeds evenly over strong and weak directions.
        speeds = _FASTEST * (torch.arange(pairs, device=codes.device) * (math.sqrt(5) - 1) / 2 % 1)
        angles = places[:, None] * speeds
        first, second = codes.unflatten(2, (pairs, 2)).unbind(3)
        cos, sin = angles.cos(), angles.sin()
        return torch.stack([first * cos - second * sin, first * sin + second * cos], 3).flatten(2)

    def remaining(self, vectors: Tensor, written: Tensor) -> Tensor:
        """Give what is still unsaid before each token and after the last [B, T + 1, 2, half]."""
        said = F.pad(self.parts(written, written).cumsum(1), (0, 0, 1, 0))
        places = torch.arange(said.shape[1], device=said.device)
        return self.seen_from(vectors[:, None] - said, places)
