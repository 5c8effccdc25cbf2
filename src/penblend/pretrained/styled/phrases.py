"""The data's stock phrases, as hashes, so that new sentences need not be pieced out of them."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.inference.sampling import Line

_LENGTH = 4  # tokens
_MULTIPLIER, _MODULUS = 1_000_003, 2**31 - 1  # part of the saved format


def stock_phrases(tokens: Tensor) -> Tensor:
    """Hash the runs that recur, and sort them. The others would spell out the training text."""
    if len(tokens) < _LENGTH:
        return tokens.new_zeros(0).int()
    hashes, counts = _hashes(tokens.unfold(0, _LENGTH, 1).unbind(1)).unique(return_counts=True)
    return hashes[counts > 1]


def completes_a_phrase(phrases: Tensor, lines: Sequence[Line], options: Tensor) -> Tensor:
    """Give [lines, options]: whether the token would complete a stock phrase in the line."""
    if len(lines[0].tokens) < _LENGTH - 1 or not len(phrases):
        return torch.zeros_like(options, dtype=torch.bool)
    before = options.new_tensor([line.tokens[1 - _LENGTH :] for line in lines])
    hashes = _hashes([*before.T[:, :, None], options])
    return phrases[torch.searchsorted(phrases, hashes).clamp(max=len(phrases) - 1)] == hashes


def _hashes(columns: Sequence[Tensor]) -> Tensor:
    hashes = torch.tensor(0)
    for column in columns:
        hashes = (hashes * _MULTIPLIER + column) % _MODULUS
    return hashes.int()
