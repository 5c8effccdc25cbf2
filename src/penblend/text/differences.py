"""The words that a rewrite kept, removed and added."""

import re
from typing import Literal, NamedTuple

from rapidfuzz.distance import LCSseq

CONTRACTION = r"['’]t\b"  # unlike 's or 'll, this follows only a few words, and is part of them
# Scripts from Thai on mostly have no spaces, so each of their characters is a piece.
_PIECE = re.compile(rf"\s*(?:[^\W\u0e00-\U0010ffff]+(?:{CONTRACTION})?|\S)|\s+")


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
    """Words and signs, each with the white space before it. Joined, they are the text."""
    return _PIECE.findall(text)


def differences(source: str, rewritten: str) -> list[Difference]:
    """The kept and removed parts spell the source; the kept and added ones spell the rewrite."""
    old, new = pieces(source), pieces(rewritten)
    found: list[Difference] = []
    read = written = 0
    for block in LCSseq.editops(old, new).as_matching_blocks():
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
    edits, end = [], 0
    for kind, text in differences(source, rewritten):
        start, end = end, end + len(text) * (kind != "added")
        edits.append(Edit(kind, text, start, end))
    return edits


def marked(source: str, rewritten: str) -> str:
    """As `git diff --word-diff` writes it: the soup was [-cold-]{+hot+}."""
    forms = {"kept": "{}", "removed": "[-{}-]", "added": "{{+{}+}}"}
    return "".join(forms[kind].format(text) for kind, text in differences(source, rewritten))
