"""The words that a rewrite kept, removed and added."""

import re
from collections.abc import Sequence
from math import ceil
from typing import Literal, NamedTuple

from rapidfuzz.distance import LCSseq, MatchingBlock

CONTRACTION = r"['’]t\b"  # unlike 's or 'll, this follows only a few words, and is part of them
# Scripts from Thai on mostly have no spaces, so each of their characters is a piece.
_PIECE = re.compile(rf"\s*(?:[^\W\u0e00-\U0010ffff]+(?:{CONTRACTION})?|\S)|\s+")
_WINDOW = 4000  # words that are aligned at once, at a cost in time and memory of their square


class Difference(NamedTuple):
    kind: Literal["kept", "removed", "added"]
    text: str


class Edit(NamedTuple):
    """`source[start:end]` is the text that was kept or removed, and is empty for an addition."""

    kind: Literal["kept", "removed", "added"]
    text: str
    start: int
    end: int


def pieces(text: str) -> list[str]:
    """Cut a text into words and signs, each with the white space before it."""
    return _PIECE.findall(text)


def matching_blocks(old: Sequence[str], new: Sequence[str]) -> list[MatchingBlock]:
    """Find the stretches that two lists share, a window at a time. The last one is empty."""
    found: list[MatchingBlock] = []
    a = b = 0
    while True:
        windows = ceil(max(len(old) - a, len(new) - b, 1) / _WINDOW)
        c, d = a + ceil((len(old) - a) / windows), b + ceil((len(new) - b) / windows)
        near = LCSseq.editops(old[a:c], new[b:d]).as_matching_blocks()
        *blocks, end = (MatchingBlock(a + block.a, b + block.b, block.size) for block in near)
        if windows == 1:
            return [*found, *blocks, end]
        # The later blocks may be misled by the window's end, so the next window has them again.
        found += blocks[: ceil(len(blocks) / 2)] or [end]
        a, b = found[-1].a + found[-1].size, found[-1].b + found[-1].size


def differences(source: str, rewritten: str) -> list[Difference]:
    """List the parts. Those kept and removed spell the source; kept and added, the rewrite."""
    old, new = pieces(source), pieces(rewritten)
    found: list[Difference] = []
    read = written = 0
    for block in matching_blocks(old, new):
        removed, added = "".join(old[read : block.a]), "".join(new[written : block.b])
        space = " " * (removed.startswith(" ") and added.startswith(" "))
        read, written = block.a + block.size, block.b + block.size
        found += [
            Difference("kept", space),
            Difference("removed", removed.removeprefix(space)),
            Difference("added", added.removeprefix(space)),
            Difference("kept", "".join(old[block.a : read])),
        ]
    return [difference for difference in found if difference.text]


def placed_edits(source: str, rewritten: str) -> list[Edit]:
    """List the differences, each with its place in the source."""
    edits, end = [], 0
    for kind, text in differences(source, rewritten):
        start, end = end, end + len(text) * (kind != "added")
        edits.append(Edit(kind, text, start, end))
    return edits


def marked(source: str, rewritten: str) -> str:
    """Mark the edits as `git diff --word-diff` does: the soup was [-cold-]{+hot+}."""
    forms = {"kept": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    return "".join(forms[kind].format(text) for kind, text in differences(source, rewritten))
