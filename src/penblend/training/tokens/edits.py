"""Edit scripts: the steps that turn one row of tokens into another, left to right."""

from collections.abc import Sequence
from itertools import chain

from rapidfuzz.distance import LCSseq

from penblend.training.tokens.tokenizer import Word

# KEEP and REPLACE read a token and write one, DELETE only reads, INSERT only writes.
KEEP, DELETE, REPLACE, INSERT = ACTIONS = range(4)


def edit_script(source: Sequence[Word], target: Sequence[Word]) -> list[int]:
    """List one action a step. The last KEEP copies the end mark."""
    numbers: dict[Word, int] = {}
    numbered = [[numbers.setdefault(w, len(numbers)) for w in side] for side in (source, target)]
    script: list[int] = []
    read = written = 0
    for block in LCSseq.editops(*numbered).as_matching_blocks():
        script += _rewrite_span(source[read : block.a], target[written : block.b])
        read, written = block.a + block.size, block.b + block.size
        script += [KEEP] * sum(map(len, source[block.a : read]))
    return [*script, KEEP]


def _rewrite_span(old: Sequence[Word], new: Sequence[Word]) -> list[int]:
    """Pair words off in order, so that each is written while its counterpart is in view."""
    script: list[int] = []
    for before, after in zip(old, new, strict=False):
        shared = min(len(before), len(after))
        stem = next((i for i in range(shared) if before[i] != after[i]), shared)
        script += [KEEP] * stem + [REPLACE] * (shared - stem)
        script += [DELETE] * (len(before) - shared) + [INSERT] * (len(after) - shared)
    script += [DELETE for _ in chain(*old[len(new) :])]
    return script + [INSERT for _ in chain(*new[len(old) :])]


def counterparts(source: Sequence[int], target: Sequence[int]) -> list[int]:
    """Find what stands in each source token's place, or 0. Insertions are left out."""
    written = iter([*target, 0])
    script = edit_script([(token,) for token in source], [(token,) for token in target])
    taken = [(action, 0 if action == DELETE else next(written)) for action in script[:-1]]
    return [token for action, token in taken if action != INSERT]
