"""Padded rows of tokens."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from penblend.training.tokens.tokenizer import END


def pad(rows: Sequence[Sequence[int]], fill: int = END) -> Tensor:
    """Pad to [rows, longest + 1], so that every row is followed by at least one `fill`."""
    padded = np.full((len(rows), max(map(len, rows), default=0) + 1), fill, dtype=np.int64)
    for place, row in zip(padded, rows, strict=True):
        place[: len(row)] = row
    return torch.from_numpy(padded)


def sorted_batches(rows: Sequence[Sequence[int]], size: int) -> Iterator[tuple[list[int], Tensor]]:
    """Yield places in `rows` and their padded tokens, with similar lengths together."""
    order = sorted(range(len(rows)), key=lambda place: len(rows[place]))
    for start in range(0, len(order), size):
        places = order[start : start + size]
        yield places, pad([rows[place] for place in places])


def trimmed(tokens: Tensor) -> Tensor:
    """Drop the padding that no row needs."""
    return tokens[:, : int((tokens != END).sum(1).max()) + 1]


def through_end(tokens: Tensor) -> Tensor:
    """Mask each row's tokens and its end mark."""
    return (tokens == END).cumsum(1) <= 1
