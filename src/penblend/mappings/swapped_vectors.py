"""Pairs made from labelled sentences, by swapping their telling words for another style's."""

import re
from random import Random

import numpy as np
import torch

from penblend.codec import Bounded, Codec
from penblend.corpus.corpus import Corpus
from penblend.mappings.mapping import encoded
from penblend.mappings.stored_vectors import Moves, StoredVectors
from penblend.tokens.swapping import StyleSwap
from penblend.tokens.tokenizer import Word

_WORD = re.compile(r"\s*(?:[\w'’]+|\S)")
_COUNTED = 100_000  # sentences
_DECODED_ROWS = 32


class SwappedVectors(StoredVectors):
    """A move starts at a swapped sentence, and should end at the real one."""

    def __init__(self, corpus: Corpus, codec: Codec, seed: int, moved: int) -> None:
        super().__init__(corpus, codec, seed, moved)
        self._codec, every = codec, len(corpus) // _COUNTED + 1
        self._swap = StyleSwap(
            [list(map(_words, own[::every])) for own in corpus.texts.values()], 1
        )

    def moves(self, step: int) -> Moves:
        """A few of like length, since a decoder is slow and pays for padding."""
        rows, styles = self.drawn(step)
        by_length = np.argsort([len(self.texts[row]) for row in rows], kind="stable")
        some = by_length.reshape(-1, _DECODED_ROWS)[step % (len(rows) // _DECODED_ROWS)]
        return self._undoing(rows[some], styles[some], step)

    def many_moves(self, step: int) -> Moves:
        return self._undoing(*self.drawn(step), step)

    def _undoing(self, rows: np.ndarray, styles: np.ndarray, step: int) -> Moves:
        random, real = Random(f"{self.seed} {step}"), tuple(self.texts[row] for row in rows)
        swapped = [
            _text(self._swap(_words(text), style, random)[0])
            for text, style in zip(real, styles.tolist(), strict=True)
        ]
        if isinstance(self._codec, Bounded):
            choices = zip(swapped, real, self._codec._fitting(swapped), strict=True)
            swapped = [new if fits else old for new, old, fits in choices]
        source, rest = encoded(self._codec, swapped).tensor_split([self.vectors.shape[1]], 1)
        return Moves(source * self.scale, self.vectors[rows], torch.from_numpy(styles), real, rest)


def _words(text: str) -> list[Word]:
    """Each as its bytes, with the space before it, since a codec's own tokens are unknown."""
    return [tuple(word.encode()) for word in _WORD.findall(f" {text}")]


def _text(words: list[Word]) -> str:
    return b"".join(map(bytes, words)).decode().strip()
