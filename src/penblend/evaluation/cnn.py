"""A convolutional sentence classifier (Kim 2014)."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.training.tokens.sequences import through_end
from penblend.training.tokens.tokenizer import END

WIDTHS = (3, 4, 5)
FILTERS = 48
_EMBEDDING = 48


class SentenceCNN(nn.Module):
    def __init__(self, vocabulary: int, styles: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, _EMBEDDING, padding_idx=END)
        self.embedding.weight.data *= 0.1
        self.filters = nn.ModuleList(nn.Conv1d(_EMBEDDING, FILTERS, width) for width in WIDTHS)
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(FILTERS * len(WIDTHS), styles))

    def forward(self, tokens: Tensor) -> Tensor:
        embedded, real = self.embedding(tokens).transpose(1, 2), through_end(tokens)[:, None]
        pooled = [
            (conv(F.pad(embedded, (width - 1, 0))).relu() * real).max(2).values
            for width, conv in zip(WIDTHS, self.filters, strict=True)
        ]
        return self.output(torch.cat(pooled, 1))
