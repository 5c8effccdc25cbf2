"""Many rows of tokens in two flat arrays."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from penblend.data.tokenizer import END, Tokenizer

_CHUNK = 10_000


class TokenRows:
    def __init__(self, texts: Sequence[str], tokenizer: Tokenizer) -> None:
        tokens, lengths = [np.empty(0, np.uint16)], [np.empty(0, np.int64)]
        for start in range(0, len(texts), _CHUNK):
            rows = tokenizer.encode(texts[start : start + _CHUNK])
            tokens.append(np.fromiter(chain.from_iterable(rows), np.uint16))
            lengths.append(np.fromiter(map(len, rows), np.int64))
        self._tokens = np.concatenate(tokens)
        self.lengths = np.concatenate(lengths)
        self._ends = self.lengths.cumsum()

    def frequencies(self, vocabulary: int) -> NDArray[np.float64]:
        """Each token's smoothed share of the text, end marks included."""
        counts = np.ones(vocabulary)
        for start in range(0, len(self._tokens), 100 * _CHUNK):
            counts += np.bincount(self._tokens[start : start + 100 * _CHUNK], minlength=vocabulary)
        counts[END] += len(self.lengths)
        return counts / counts.sum()

    def __getitem__(self, row: int) -> list[int]:
        end = self._ends[row]
        return self._tokens[end - self.lengths[row] : end].tolist()
