"""Whether a text names its topic, and a lean towards naming it."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.pretrained.writing.sampling import Line
from penblend.metrics.words import words

_STEM = 4  # letters; a shorter word, such as "the", says little of a topic that has longer ones
_LEAN, _FOR_NO_MENTION = 3, 2


class Topic:
    def __init__(self, about: str, prompts: Prompts) -> None:
        named = [word for word in about.split() if len(word) >= _STEM] or about.split()
        self._stems = [words(word)[0][: _STEM + 1] for word in named]
        self._firsts = [tokens[0] for tokens in prompts.encode(named)]

    def leans(self, lines: Sequence[Line], options: Tensor) -> Tensor:
        unnamed = torch.tensor([set(self._firsts).isdisjoint(line.tokens) for line in lines])
        return _LEAN * (torch.isin(options, options.new_tensor(self._firsts)) & unnamed[:, None])

    def misfit(self, text: str) -> float:
        absent = sum(stem not in text.lower() for stem in self._stems)
        return _FOR_NO_MENTION * absent / max(len(self._stems), 1)
