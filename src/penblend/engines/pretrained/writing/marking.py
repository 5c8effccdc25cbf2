"""A style's markers as one model's tokens, for a search to lean towards."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.engines.judging.wording import Wording, markers
from penblend.engines.pretrained.prompts import Prompts

_FOR_A_MARKER = 1  # nat. With more, "I" turns into "thou".


class Marking:
    def __init__(self, wording: Wording, prompts: Prompts) -> None:
        self._strengths = torch.zeros(len(wording.styles), prompts.size)
        for row, pairs in zip(self._strengths, wording.styles, strict=True):
            for token, strength in markers(pairs, lambda text: prompts.encode([text])[0]).items():
                row[token] = strength * any(map(str.isalpha, prompts.decode([token])))

    def favoured(self, weights: Sequence[float]) -> Tensor:
        """[vocabulary], in nats."""
        return _FOR_A_MARKER * torch.tensor(weights) @ self._strengths
