"""The model's classifier of style: a linear model of hashed token n-grams."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.training.tokens.sequences import through_end
from penblend.training.tokens.tokenizer import END


class NgramClassifier(nn.Module):
    def __init__(self, buckets: int, styles: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(buckets, styles))
        self.bias = nn.Parameter(torch.zeros(styles))

    def evidence(self, before: Tensor, tokens: Tensor) -> Tensor:
        """Give what each token, alone and with the one before, says: [B, T, styles]."""
        grams = torch.stack([tokens, (before + 1) * 1_000_003 + tokens * 7919]) % len(self.weight)
        return self.weight.index_select(0, grams.flatten()).view(*grams.shape, -1).sum(0)

    def forward(self, tokens: Tensor) -> Tensor:
        real = through_end(tokens)
        evidence = self.evidence(F.pad(tokens[:, :-1], (1, 0), value=END), tokens)
        return (evidence * (real / real.sum(1, keepdim=True).sqrt())[..., None]).sum(1) + self.bias

    def steering(self, weights: Tensor, vocabulary: int, written: Tensor) -> Tensor:
        """Score each next token [B, vocabulary] by how far it brings `written` to `weights`.

        It is the gradient of the weights' log likelihood, so it is zero where they are met.
        """
        lacking = weights - self(F.pad(written, (0, 1), value=END)).softmax(1)
        return lacking @ self.token_evidence(vocabulary).T

    def token_evidence(self, vocabulary: int) -> Tensor:
        """Give what each token says alone: [vocabulary, styles]."""
        return self.weight[torch.arange(vocabulary, device=self.weight.device) % len(self.weight)]
