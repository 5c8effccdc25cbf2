"""Pairs encoded once by a codec with slots, and batches of those slots."""

from itertools import chain

import numpy as np
import torch
from torch import Tensor

from penblend.corpus.corpus import Corpus
from penblend.emb2emb.codec import Codec, encoded
from penblend.emb2emb.slotwise import slots_of
from penblend.emb2emb.stored_vectors import Moves
from penblend.errors import PenblendError
from penblend.text.limits import MAX_CODES
from penblend.training.batches import BatchOrder
from penblend.training.tokens.edits import counterparts
from penblend.training.tokens.sequences import pad

_BATCH_SLOTS = 1024
_ENCODING_ROWS = 256
_DEVIATION = 0.4


class StoredSlots:
    """Each different slot is held once, in `sample`. A sentence is a row of their numbers.

    A pair's target is laid against its source, so that a dropped word changes one slot and not
    every later one.
    """

    def __init__(self, corpus: Corpus, codec: Codec, shape: tuple[int, int], seed: int) -> None:
        rows, codes = _numbered_slots(list(chain(*corpus.texts.values())), codec, shape)
        # Similar words have similar slots, and whitening parts them.
        moments, axes = torch.linalg.eigh(codes.T @ codes / len(codes))
        self.scale = _DEVIATION * axes / moments.clamp(min=1e-4 * moments.max()).sqrt()
        self.sample = codes @ self.scale
        self.sources = rows[: len(rows) // 2]
        self.targets = list(map(counterparts, self.sources, rows[len(rows) // 2 :]))
        lengths = np.array(list(map(len, self.sources)))
        self._order = BatchOrder([np.arange(len(lengths))], lengths, _BATCH_SLOTS, seed)
        self.steps_an_epoch = self._order.steps_an_epoch

    def moves(self, step: int) -> Moves:
        rows = self._order.rows(step)
        sources, targets = (
            pad([side[row] for row in rows]) for side in (self.sources, self.targets)
        )
        return Moves(self.sample[sources], self.sample[targets], torch.ones(len(rows)).long())


def _numbered_slots(
    texts: list[str], codec: Codec, shape: tuple[int, int]
) -> tuple[list[list[int]], Tensor]:
    """Give each text as the numbers of its slots, and the slots by number. The empty one is 0."""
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
