"""Candidate rewrites of sentences, from their vectors and the offset to the wanted style."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from penblend.text.sentences import Span
from penblend.tiny.controls import control_features
from penblend.tiny.networks.edit_search import KEPT, SEALED, edit, read_content
from penblend.tiny.networks.slots import SlotNetwork
from penblend.tiny.parts import LatentParts

# Candidates take these multiples of the strength in turn: once greedily, then by sampling.
_STRETCHES = (1, 0.7, 0.45, 1.3)
_DRAWN_STEPS = 64
# A pair has one right answer, and the old word is nearer to it than a wild guess is.
_CAUTION = 1
# A greedy pass seldom makes as many edits as controls ask for, so their candidates are nudged: by
# nats between these, to keep, delete, replace and insert.
_NUDGES = (0.0, 0, 0, -1), (0.0, 3.5, 4.5, 3)


@dataclass(frozen=True)
class Search:
    strength: float
    candidates: int
    guidance: float
    controls: Mapping[str, float]


@dataclass(frozen=True)
class Start:
    """Candidates are decoded from these."""

    vectors: Tensor
    offsets: Tensor  # to add to their conditions, times the strength
    tokens: Tensor | None = None  # those in their slots, if nothing has moved the slots


def propose(
    parts: LatentParts, start: Start, search: Search, locks: Tensor | None
) -> list[list[str]]:
    """Decode each source's different candidates. They do not depend on the other sources."""
    slots, condition = parts.autoencoder.split(start.vectors)
    stretches = search.strength * torch.tensor(
        _STRETCHES[: 1 if search.controls else search.candidates]
    )
    moved = condition[:, None] + stretches[:, None] * start.offsets[:, None]
    if isinstance(network := parts.autoencoder.network(), SlotNetwork):
        controls = torch.tensor(control_features(search.controls)) if search.controls else None
        reading = read_content(network, slots, moved, start.tokens, search.guidance > 0, controls)
        uniform, nudges, fixed = None, None, torch.Generator().manual_seed(0)
        if search.controls:
            least, most = torch.tensor(_NUDGES)
            nudges = torch.lerp(
                least, most, torch.rand(search.candidates, len(most), generator=fixed)
            )
            nudges[0] = 0
        elif (draws := math.ceil(search.candidates / len(stretches))) > 1:
            uniform = torch.rand(len(stretches), draws, _DRAWN_STEPS, 2, generator=fixed)
            uniform[:, 0] = -1
            uniform = uniform.repeat(len(slots), 1, 1, 1)
        if locks is not None:
            locks = locks.repeat_interleave(len(stretches), 0)
        caution = _CAUTION * parts.config.paired
        tokens = edit(network, reading, search.guidance, uniform, locks, caution, nudges)
    else:
        tokens = parts.write(moved.flatten(0, 1))
    in_turn = tokens.view(len(slots), len(stretches), -1, tokens.shape[1]).transpose(1, 2)
    rows = in_turn.flatten(1, 2)[:, : search.candidates, : int(tokens.any(0).sum())].tolist()
    return [
        [text.strip() for text in parts.lines(dict.fromkeys(map(tuple, decoded)))]
        for decoded in rows
    ]


def slot_locks(
    parts: LatentParts, sources: Sequence[str], spans: Sequence[Sequence[Span]]
) -> Tensor:
    """Lock the tokens that each source's spans touch: [sources, slots]."""
    locks = torch.zeros(len(sources), parts.config.max_tokens + 1, dtype=torch.long)
    for row, (source, kept) in enumerate(zip(sources, spans, strict=True)):
        offsets = list(enumerate(parts.tokenizer.offsets(source))) if kept else []
        for start, end in kept:
            start -= source[:start].endswith(" ")  # the space before it may be a separate token
            if touched := [slot for slot, (low, high) in offsets if low < end and high > start]:
                locks[row, touched[0]] = max(KEPT, int(locks[row, touched[0]]))
                locks[row, touched[1:]] = SEALED
    return locks
