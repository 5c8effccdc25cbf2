"""How often each style uses each token, and so which tokens mark it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from penblend.corpus.spool import chunked
from penblend.inference.tokenizer import BaseTokenizer
from penblend.pretrained.styled.phrases import stock_phrases

_COUNTED = 50_000  # sentences of a style, at most
_COMMON = 0.004  # of all tokens: such a one may well come twice in a sentence
_SMOOTHING = 3  # tokens, shared out as the styles' sizes are


def text_statistics(styles: Iterable[Sequence[str]], tokenizer: BaseTokenizer) -> dict[str, Tensor]:
    """Find the `tokens` [n] that occur, their `counts` [styles, n], and hashes of `phrases`."""
    rows, phrases = [], []
    for texts in styles:
        encoded = map(tokenizer.encode, chunked(texts[:: len(texts) // _COUNTED + 1]))
        tokens = np.fromiter(chain.from_iterable(chain.from_iterable(encoded)), np.int64)
        rows.append(np.bincount(tokens, minlength=tokenizer.size))
        phrases.append(stock_phrases(torch.from_numpy(tokens)))
    counts = torch.from_numpy(np.stack(rows)).int()
    used = counts.any(0).nonzero()[:, 0]
    return {"tokens": used, "counts": counts[:, used], "phrases": torch.cat(phrases).unique()}


class Markers:
    def __init__(
        self, tokens: Tensor, counts: Tensor, sentences: Sequence[int], tokenizer: BaseTokenizer
    ) -> None:
        self._tokenizer, self._tokens, self._totals = tokenizer, tokens, counts.sum(1).clamp(min=1)
        self._counts = counts
        counted = [len(range(0, size, size // _COUNTED + 1)) for size in sentences]
        self.lengths = self._totals / torch.tensor(counted)  # of a sentence, in tokens
        self.is_common = self._spread(counts.sum(0, keepdim=True))[0] > _COMMON * counts.sum()

    @cached_property
    def letters(self) -> Tensor:
        """Give the length of each token that is all letters, negated if it is inside a word."""
        tokenizer, lengths = self._tokenizer, []
        for token in self._tokens.tolist():
            text = tokenizer.decode([token])
            lengths.append(
                len(text) * text.isalpha() * (-1 if tokenizer.continues_word(token) else 1)
            )
        return self._spread(torch.tensor([lengths]))[0]

    def rates(self, styles: Sequence[int]) -> Tensor:
        """Give [styles, vocabulary]: each token's share of a style's text."""
        return self._spread(self._counts[styles] / self._totals[styles, None])

    def odds(self, styles: Sequence[int]) -> Tensor:
        """Give [styles, vocabulary]: each token's log odds for a style against the others."""
        rates = self.rates(styles) + _SMOOTHING / self._totals[styles].sum()
        others = (rates.sum(0) - rates) / (len(styles) - 1) if len(styles) > 1 else rates
        return (rates / others).log()

    def _spread(self, values: Tensor) -> Tensor:
        return values.new_zeros(len(values), self._tokenizer.size).index_copy_(
            1, self._tokens, values
        )
