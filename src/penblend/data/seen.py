"""What the training text held, as hashes, so that a model need not keep the text."""

import re
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from penblend.data.corpus import Corpus, sentence_hash

# Scripts from Thai on mostly have no spaces, so a run of their letters is not a word.
_SPACED_WORD = re.compile(r"[^\W\d_\u0e00-\U0010ffff]+")


def _word_hashes(text: str) -> list[int]:
    return [sentence_hash(f"\0{word}") for word in set(_SPACED_WORD.findall(text))]


@dataclass(frozen=True)
class Seen:
    hashes: NDArray[np.uint32]  # sorted; of every sentence and every word

    @classmethod
    def of(cls, corpus: Corpus) -> Self:
        sentences = map(sentence_hash, chain(*corpus.texts.values()))
        words = _word_hashes(" ".join(corpus.sample()))
        return cls(np.unique(np.fromiter(chain(sentences, words), np.uint32)))

    def has_sentence(self, text: str) -> bool:
        return self._has([sentence_hash(text)])

    def has_every_word(self, text: str) -> bool:
        return self._has(_word_hashes(text))

    def _has(self, codes: list[int]) -> bool:
        wanted = np.array(codes, np.uint32)
        return bool(
            (self.hashes.searchsorted(wanted, "right") > self.hashes.searchsorted(wanted)).all()
        )
