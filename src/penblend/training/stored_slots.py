"""A corpus encoded once by a codec with slots, and batches of those slots."""

import numpy as np
import torch
from torch import Tensor

from penblend.codec import Codec
from penblend.data.corpus import Corpus
from penblend.data.edits import counterparts
from penblend.errors import PenblendError
from penblend.limits import MAX_CODES
from penblend.models.mapping import encoded, slots_of
from penblend.nn.sequences import pad
from penblend.training.sampler import Sampler
from penblend.training.stored_vectors import Moves

_BATCH_SLOTS = 1024
_ENCODING_ROWS = 256


class StoredSlots:
    """Each different slot is held once, in `sample`. A sentence is a row of their numbers.

    A pair's target is laid against its source, so that a dropped word changes one slot and not
    every later one.
    """

    def __init__(self, corpus: Corpus, codec: Codec, shape: tuple[int, int], seed: int) -> None:
        self.paired, self.seed = corpus.paired, seed
        texts = [text for own in corpus.texts.values() for text in own]
        self.rows, codes = _numbered_slots(texts, codec, shape)
        self.scale = float(codes.abs().amax(1).median()) or 1.0
        self.sample = codes / self.scale
        sizes = [len(own) for own in corpus.texts.values()]
        self.styles = np.repeat(np.arange(len(sizes)), sizes)
        groups = np.split(np.arange(len(texts)), np.cumsum(sizes)[:-1])
        if self.paired:
            groups = groups[:1]
            self.targets = list(map(counterparts, self.rows[: sizes[0]], self.rows[sizes[0] :]))
        lengths = np.array(list(map(len, self.rows)))
        self._labelled, self._moved = (Sampler(groups, lengths, _BATCH_SLOTS, seed) for _ in "12")
        self.steps_an_epoch, self._style_count = self._moved.steps_an_epoch, len(sizes)

    def labelled(self, step: int) -> tuple[Tensor, Tensor]:
        rows = self._labelled.rows(step)
        return self.sample[pad([self.rows[row] for row in rows])], torch.tensor(self.styles[rows])

    def moves(self, step: int) -> Moves:
        rows = self._moved.rows(step)
        sources = self.sample[pad([self.rows[row] for row in rows])]
        if self.paired:
            targets = self.sample[pad([self.targets[row] for row in rows])]
            return Moves(sources, targets, torch.ones(len(rows), dtype=torch.long))
        ahead = np.random.default_rng([self.seed, step]).integers(1, self._style_count, len(rows))
        return Moves(
            sources, sources, torch.tensor((self.styles[rows] + ahead) % self._style_count)
        )


def _numbered_slots(
    texts: list[str], codec: Codec, shape: tuple[int, int]
) -> tuple[list[list[int]], Tensor]:
    """The empty slot is number 0."""
    numbers, codes, rows = {0.0: 0}, [torch.zeros(shape[1])], []
    mixer = torch.randn(shape[1], generator=torch.Generator().manual_seed(0), dtype=torch.double)
    for start in range(0, len(texts), _ENCODING_ROWS):
        slots = slots_of(encoded(codec, texts[start : start + _ENCODING_ROWS]), shape)
        filled = slots.any(2)
        slots = slots[filled]
        # Rounded, since a slot's last digits depend on its batch.
        keys = (slots.mul(256).round().double() * mixer).sum(1).tolist()
        for place, key in enumerate(keys):
            if key not in numbers:
                numbers[key] = len(codes)
                codes.append(slots[place].clone())
        if len(codes) > MAX_CODES:
            raise PenblendError(
                f"The codec gave over {MAX_CODES:,} different slots. A slot must stand for a "
                "token, whatever its neighbours; or else set slotwise=false."
            )
        numbered = map(numbers.__getitem__, keys)
        rows += [[next(numbered) for _ in range(count)] for count in filled.sum(1).tolist()]
    return rows, torch.stack(codes)
