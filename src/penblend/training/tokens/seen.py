"""What the training text held, as hashes, so that a model need not keep the text."""

import re
import zlib
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from penblend.corpus.corpus import Corpus, sentence_hash
from penblend.corpus.spool import chunked
from penblend.text.differences import CONTRACTION
from penblend.text.sentences import Span

# Scripts from Thai on mostly have no spaces, so a run of their letters is not a word.
_LETTERS = r"[^\W\d_\u0e00-\U0010ffff]+"
_SPACED_WORD = re.compile(rf"{_LETTERS}(?:{CONTRACTION})?")
_PIECE = re.compile(rf"{_SPACED_WORD.pattern}|\S")


def _character_hashes(text: str) -> list[int]:
    return [zlib.crc32(f"\1{character}".encode()) for character in set(text)]


def _word_hashes(text: str) -> list[int]:
    return [
        sentence_hash(f"\0{word}") for word in set(_SPACED_WORD.findall(text.replace("’", "'")))
    ]


@dataclass(frozen=True)
class Seen:
    hashes: NDArray[np.uint32]  # sorted; of every sentence, word and character

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        runs: set[str] = set()  # of characters between spaces
        for chunk in chunked(chain(*corpus.texts.values())):
            runs.update(" ".join(chunk).split())
        sentences, text = map(sentence_hash, chain(*corpus.texts.values())), " ".join(runs)
        hashes = chain(sentences, _word_hashes(text), _character_hashes(text))
        return cls(np.unique(np.fromiter(hashes, np.uint32)))

    def __or__(self, other: Self) -> Self:
        return type(self)(np.union1d(self.hashes, other.hashes))

    def has_sentence(self, text: str) -> bool:
        return self._has([sentence_hash(text)])

    def has_every_word(self, text: str) -> bool:
        return self._has(_word_hashes(text))

    def unfamiliar(self, text: str, words: bool) -> list[Span]:
        """Find the words and signs that have a new character, and with `words` new words too."""

        def familiar(piece: str) -> bool:
            return self._has(_character_hashes(piece) + (_word_hashes(piece) if words else []))

        if familiar(text):
            return []
        return [match.span() for match in _PIECE.finditer(text) if not familiar(match[0])]

    def _has(self, codes: list[int]) -> bool:
        hashes = self.hashes.data  # bisecting this is quicker than numpy is for a few numbers
        return all(bisect_right(hashes, code) > bisect_left(hashes, code) for code in codes)
