"""The tokens that mark each style. They steer a blend, and tell whether a sample has its style."""

from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
import torch
from torch import Tensor

from penblend.corpus.spool import chunked
from penblend.engines.pretrained.prompts import Prompts, Tokens
from penblend.engines.pretrained.writing.sampling import Line

_COUNTED = 50_000  # sentences of a style, at most
_SMOOTHING = 3  # tokens, shared out as the styles' sizes are
_FAINT, _STRONGEST = 0.7, 3  # nats of a marker
_WANTED = 3  # nats of markers that show a voice
_LEAN = 1


def token_counts(styles: Iterable[Sequence[str]], prompts: Prompts) -> dict[str, Tensor]:
    """`tokens` [n] are those that occur, and `counts` is [styles, n]."""
    rows = []
    for texts in styles:
        encoded = map(prompts.encode, chunked(texts[:: len(texts) // _COUNTED + 1]))
        tokens = np.fromiter(chain.from_iterable(chain.from_iterable(encoded)), np.int64)
        rows.append(np.bincount(tokens, minlength=prompts.size))
    counts = torch.from_numpy(np.stack(rows)).int()
    used = counts.any(0).nonzero()[:, 0]
    return {"tokens": used, "counts": counts[:, used]}


class Markers:
    """For one target. A token's nats are its log odds in one style, against all the others."""

    def __init__(self, tokens: Tensor, counts: Tensor, size: int, weights: Sequence[float]) -> None:
        wanted = [style for style, weight in enumerate(weights) if weight]
        self.shares = torch.tensor(weights)[wanted]
        # A blend's voices are told from one another, and a lone style from every other.
        rivals = wanted if len(wanted) > 1 else list(range(len(counts)))
        totals = counts[rivals].sum(1, keepdim=True).clamp(min=1)
        rates = counts[rivals] / totals + _SMOOTHING / totals.sum()
        others = (rates.sum(0) - rates) / (len(rivals) - 1) if len(rivals) > 1 else rates
        odds = (rates / others).log()[[rivals.index(style) for style in wanted]]
        self.nats = torch.zeros(size, len(wanted)).index_copy_(0, tokens, odds.T)
        self.marks = (self.nats - _FAINT).clamp(0, _STRONGEST)

    def leans(self, lines: Sequence[Line], options: Tensor) -> Tensor:
        """Towards the markers of whichever voice a line lacks, and away from the others'."""
        shown = torch.stack([self.marks[line.tokens].sum(0) for line in lines])
        lacking = self.shares * (shown.sum(1, keepdim=True) + _WANTED) - shown
        return _LEAN * (self.marks[options] * (lacking / 2).tanh()[:, None]).sum(2)

    def misfit(self, tokens: Tokens) -> float:
        """It is flat once the style is plain, so that selection does not favour caricatures."""
        if len(self.shares) == 1:
            return float((1 - self.nats[tokens].sum() / (2 * _WANTED)).clamp(0, 2))
        shown = self.marks[tokens].sum(0)
        faint = (1 - shown / (2 * _WANTED * self.shares)).clamp(min=0).mean()
        apart = (shown / shown.sum().clamp(min=1e-6) - self.shares).abs().sum()
        return float(2 * faint + apart)
