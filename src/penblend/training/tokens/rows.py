"""Many rows of tokens in one flat array on disk, and a corpus as such rows."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np
import torch
from numpy.typing import NDArray

from penblend.corpus.corpus import Corpus
from penblend.corpus.spool import chunked, spooled
from penblend.training.tokens.sequences import pad
from penblend.training.tokens.tokenizer import END, Tokenizer

_COUNTED_AT_ONCE = 1_000_000
Indices = NDArray[np.int64]


class TokenRows:
    def __init__(self, texts: Iterable[str], tokenizer: Tokenizer) -> None:
        lengths, kind = array("q"), np.min_scalar_type(tokenizer.size)

        def pieces() -> Iterator[bytes]:
            for rows in map(tokenizer.encode, chunked(texts)):
                lengths.extend(map(len, rows))
                yield np.fromiter(chain.from_iterable(rows), kind).tobytes()

        self._tokens = np.frombuffer(spooled(pieces()), kind)
        self.lengths = np.array(lengths, np.int64)
        self._ends = self.lengths.cumsum()

    def frequencies(self, vocabulary: int) -> NDArray[np.float64]:
        """Give each token's smoothed share of the text, end marks included."""
        counts = np.ones(vocabulary)
        for start in range(0, len(self._tokens), _COUNTED_AT_ONCE):
            counts += np.bincount(
                self._tokens[start : start + _COUNTED_AT_ONCE], minlength=vocabulary
            )
        counts[END] += len(self.lengths)
        return counts / counts.sum()

    def __getitem__(self, row: int) -> list[int]:
        end = self._ends[row]
        return self._tokens[end - self.lengths[row] : end].tolist()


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
