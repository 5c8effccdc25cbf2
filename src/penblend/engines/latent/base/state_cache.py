"""The frozen base's reading of each source, kept for the next pass over the data."""

from collections.abc import Callable

from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from penblend.tokens.sequences import unpad

_MOST_NUMBERS = 2**29  # 1 GB at half precision


class StateCache:
    def __init__(self) -> None:
        self._states: dict[tuple[int, ...], Tensor] = {}
        self._room = _MOST_NUMBERS

    def states(self, tokens: Tensor, read: Callable[[Tensor], Tensor]) -> Tensor:
        """`read(tokens)` [B, S, width], computing only the rows that it has not kept."""
        keys = list(map(tuple, unpad(tokens)))
        found = {key: self._states[key] for key in keys if key in self._states}
        if missing := [row for row, key in enumerate(keys) if key not in found]:
            for row, states in zip(missing, read(tokens[missing]), strict=True):
                found[keys[row]] = halved = states[: len(keys[row]) + 1].half()
                if halved.numel() <= self._room:
                    self._states[keys[row]] = halved
                    self._room -= halved.numel()
        return pad_sequence([found[key] for key in keys], batch_first=True).float()
