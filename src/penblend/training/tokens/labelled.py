"""A corpus as rows of tokens, each with its style."""

from collections.abc import Iterable
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray

from penblend.corpus.corpus import Corpus
from penblend.training.tokens.rows import TokenRows
from penblend.training.tokens.sequences import pad
from penblend.training.tokens.tokenizer import Tokenizer

Indices = NDArray[np.int64]


class LabelledRows:
    """Rows are numbered through the styles in order; `groups` holds each style's numbers."""

    def __init__(self, corpus: Corpus, tokenizer: Tokenizer) -> None:
        self.tokenizer, self.rows = tokenizer, TokenRows(chain(*corpus.texts.values()), tokenizer)
        sizes = [len(texts) for texts in corpus.texts.values()]
        self.styles = np.repeat(np.arange(len(sizes)), sizes)
        self.groups = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])

    def spread(self, tokens: int) -> list[Indices]:
        """Choose evenly spaced rows of each style, with about `tokens` in all."""
        most = tokens // len(self.groups)
        return [rows[:: int(self.rows.lengths[rows].sum()) // most + 1] for rows in self.groups]

    def tokens(self, rows: Iterable[int]) -> torch.Tensor:
        return pad([self.rows[row] for row in rows])
