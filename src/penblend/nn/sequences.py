"""Padded rows of tokens, and a reader that padding cannot affect."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from penblend.data.tokenizer import END


def pad(rows: Sequence[Sequence[int]], fill: int = END) -> Tensor:
    """[rows, longest + 1], so that every row is followed by at least one `fill`."""
    padded = np.full((len(rows), max(map(len, rows), default=0) + 1), fill, dtype=np.int64)
    for place, row in zip(padded, rows, strict=True):
        place[: len(row)] = row
    return torch.from_numpy(padded)


def sorted_batches(rows: Sequence[Sequence[int]], size: int) -> Iterator[tuple[list[int], Tensor]]:
    """Places in `rows` and their padded tokens, with similar lengths together."""
    order = sorted(range(len(rows)), key=lambda place: len(rows[place]))
    for start in range(0, len(order), size):
        places = order[start : start + size]
        yield places, pad([rows[place] for place in places])


def unpad(tokens: Tensor) -> list[list[int]]:
    return [[token for token in row if token != END] for row in tokens.tolist()]


def through_end(tokens: Tensor) -> Tensor:
    """A mask of each row's tokens and its end mark."""
    return (tokens == END).cumsum(1) <= 1


class BiLSTM(nn.Module):
    """Two one-way LSTMs: on a CPU, much faster than one over packed sequences."""

    def __init__(self, inputs: int, width: int) -> None:
        super().__init__()
        self.ahead = nn.LSTM(inputs, width, batch_first=True)
        self.back = nn.LSTM(inputs, width, batch_first=True)

    def forward(self, inputs: Tensor, last: Tensor) -> tuple[Tensor, Tensor]:
        """Each direction's states [B, T, width], for rows that run to position `last` [B]."""
        rows = torch.arange(len(inputs), device=inputs.device)[:, None]
        mirror = (last[:, None] - torch.arange(inputs.shape[1], device=inputs.device)).clamp(min=0)
        return self.ahead(inputs)[0], self.back(inputs[rows, mirror])[0][rows, mirror]
