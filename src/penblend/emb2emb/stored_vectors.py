"""A corpus encoded once, and batches of its vectors."""

import math
import time
import warnings
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from penblend.corpus.corpus import Corpus
from penblend.corpus.spool import selected
from penblend.emb2emb.codec import Codec, details_of, encoded
from penblend.errors import PenblendWarning

_BATCH_ROWS = 128
_ENCODING_ROWS, _TIMED_ROWS = 1024, 512
_MOST_NUMBERS = 2**28  # 1 GB


class Moves(NamedTuple):
    source: Tensor
    anchor: Tensor  # what each source should stay near: its pair's target, or else itself
    wanted: Tensor
    targets: tuple[str, ...] = ()


def encodable(corpus: Corpus, codec: Codec, stored: int, deadline: float) -> Corpus:
    """Keep the rows that fit in the codec's vector, before the deadline, and in memory.

    Each row takes `stored` numbers, or none if its slots are looked up.
    """
    kept = _short_enough(corpus, codec)
    room = _MOST_NUMBERS / stored if stored else math.inf
    if deadline < math.inf and len(kept) > _ENCODING_ROWS:
        trial, began = kept.sample(_TIMED_ROWS), time.monotonic()
        encoded(codec, trial)
        affordable = len(trial) * (deadline - began) / max(time.monotonic() - began, 1e-6)
        room = min(room, max(affordable, _ENCODING_ROWS))
    most = room / max(len(kept.styles), 1)
    thinned = {
        style: selected(
            sentences,
            np.diff(np.arange(len(sentences) + 1) * min(most / len(sentences), 1) // 1) > 0,
        )
        for style, sentences in kept.texts.items()
        if len(kept) > room and sentences
    }
    kept = Corpus({**kept.texts, **thinned}, corpus.paired)
    if left_out := len(corpus) - len(kept):
        message = (
            f"{left_out:,} sentences were left out: too long, past 1 GB of vectors, or more than "
            "there is time to encode."
        )
        warnings.warn(message, PenblendWarning, stacklevel=2)
    return kept


def _short_enough(corpus: Corpus, codec: Codec) -> Corpus:
    fits = list(map(details_of(codec).fitting, corpus.texts.values()))
    if corpus.paired:
        fits = [fits[0] & fits[1]] * 2
    groups = zip(corpus.texts.items(), fits, strict=True)
    return Corpus(
        {style: selected(sentences, short) for (style, sentences), short in groups}, corpus.paired
    )


class StoredVectors:
    """It holds the first `moved` numbers of each style's vectors, times `scale`.

    A batch depends only on the seed and the step.
    """

    def __init__(self, corpus: Corpus, codec: Codec, seed: int, moved: int) -> None:
        self.paired, self.seed = corpus.paired, seed
        self.texts = texts = [text for sentences in corpus.texts.values() for text in sentences]
        self.vectors = torch.empty(len(texts), moved)
        for start in range(0, len(texts), _ENCODING_ROWS):
            rows = slice(start, start + _ENCODING_ROWS)
            self.vectors[rows] = encoded(codec, texts[rows])[:, :moved]
        self.sample = self.vectors[:: len(texts) // 4000 + 1]
        self.scale = 1 / self.sample.abs().amax(1).median().clamp(min=1e-12)
        self.vectors *= self.scale
        self.sizes = np.array([len(sentences) for sentences in corpus.texts.values()])
        self.steps_an_epoch = len(texts) // (1 + self.paired) // _BATCH_ROWS + 1

    def means(self) -> Tensor:
        return torch.stack([block.mean(0) for block in self.vectors.split(self.sizes.tolist())])

    def labelled(self, step: int) -> tuple[Tensor, Tensor]:
        """Draw vectors with their styles, each style as often as any other."""
        random = np.random.default_rng([self.seed, step])
        styles = random.integers(len(self.sizes), size=_BATCH_ROWS)
        rows = self.sizes.cumsum()[styles] - 1 - random.integers(self.sizes[styles])
        return self.vectors[rows], torch.from_numpy(styles)

    def moves(self, step: int) -> Moves:
        random = np.random.default_rng([self.seed, step, 1])
        if self.paired:
            rows = random.integers(self.sizes[0], size=_BATCH_ROWS)
            to = torch.ones(_BATCH_ROWS, dtype=torch.long)
            partners = rows + self.sizes[0]
            targets = tuple(self.texts[row] for row in partners)
            return Moves(self.vectors[rows], self.vectors[partners], to, targets)
        sources, styles = self.labelled(step)
        ahead = torch.from_numpy(random.integers(1, len(self.sizes), size=_BATCH_ROWS))
        return Moves(sources, sources, (styles + ahead) % len(self.sizes))
