"""Candidate rewrites of sentences, from their vectors and the offset to the wanted style."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from penblend.data.protected import Protected
from penblend.models.coder import Coder
from penblend.nn.edit_search import KEPT, SEALED, edit, read_content
from penblend.nn.networks import SlotNetwork

# Candidates take these multiples of the strength in turn: once greedily, then by sampling.
_STRETCHES = (1, 0.7, 0.45, 1.3)
_DRAWS = 64
# A pair has one right answer, and the old word is nearer to it than a wild guess is.
_CAUTION = 1


@dataclass(frozen=True)
class Search:
    strength: float
    candidates: int
    guidance: float


def propose(
    coder: Coder,
    sources: Sequence[str],
    vectors: Tensor,
    offsets: Tensor,
    search: Search,
    protected: Protected | None,
) -> list[list[str]]:
    """Each source's candidates. They do not depend on the other sources."""
    count = search.candidates
    slots, condition = coder.autoencoder.split(vectors)
    strengths = search.strength * torch.tensor(_STRETCHES).repeat(count)[:count]
    moved = (condition[:, None] + strengths[:, None] * offsets[:, None]).flatten(0, 1)
    if isinstance(network := coder.autoencoder.network(), SlotNetwork):
        reading = read_content(network, slots, moved, search.guidance > 0, count)
        uniform = locks = None
        if count > len(_STRETCHES):
            uniform = torch.rand(count, _DRAWS, 2, generator=torch.Generator().manual_seed(0))
            uniform[: len(_STRETCHES)] = -1
            uniform = uniform.repeat(len(sources), 1, 1)
        if protected is not None:
            locks = _locks(coder, sources, protected, slots.shape[1] + 1)
            locks = locks.repeat_interleave(count, 0)
        tokens = edit(
            network, reading, search.guidance, uniform, locks, _CAUTION * coder.config.paired
        )
    else:
        tokens = coder.write(moved)
    texts = [text.strip() for text in coder.texts(tokens)]
    return [texts[start : start + count] for start in range(0, len(texts), count)]


def _locks(coder: Coder, sources: Sequence[str], protected: Protected, slots: int) -> Tensor:
    locks = torch.zeros(len(sources), slots, dtype=torch.long)
    for row, source in enumerate(sources):
        for start, end in protected.spans(source) + coder.unfamiliar(source):
            start -= source[:start].endswith(" ")  # the space before it may be a token of its own
            offsets = enumerate(coder.tokenizer.offsets(source))
            first, *rest = (slot for slot, (low, high) in offsets if low < end and high > start)
            locks[row, first] = max(KEPT, int(locks[row, first]))
            locks[row, rest] = SEALED
    return locks
