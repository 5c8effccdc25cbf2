"""A document that is a zip of XML parts, as paragraphs whose text lies in nodes."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, ClassVar, NamedTuple

from penblend.text.differences import Difference, placed_edits
from penblend.text.documents.passages import (
    BIBLIOGRAPHY,
    BIBLIOGRAPHY_HEADING,
    CONTENTS,
    HEADINGS,
    UNTRANSLATED,
    Passage,
    Placed,
    Reading,
    atom,
    edge,
    passages_of,
)
from penblend.text.runs import BREAK, Run

# A paragraph is read as one line of text, with this character wherever its formatting changes.
SEAM = "\x00"
AUTHOR = "penblend"  # of tracked changes

CODE, FIELDS = "paragraphs of code", "fields, such as the entries of a bibliography"
LOCKED, MARGINS = "passages that are locked against editing", "headers and footers"
FIXED_HEADINGS = "headings that are never read"  # which the closing message calls headings
MONOSPACED = re.compile(r"courier|consolas|menlo|monaco|\b(?:mono|code|console)\b", re.IGNORECASE)
ADDRESS = re.compile(r"\S+[./@]\S+")  # as the words of a link that shows its target

_STYLES = {  # These match a style's id or name, or those of a style that it is based on.
    HEADINGS: re.compile(r"^(?:heading|title|subtitle|toc)", re.IGNORECASE),
    CONTENTS: re.compile(r"^toc", re.IGNORECASE),
    CODE: re.compile(
        r"(?:\bcode|Code)(?![a-z])|"
        r"(?i:verbatim|preformatted|^macro|codeblock|^source text|teletype)"
    ),
    BIBLIOGRAPHY: re.compile(r"bibliography|^references?$", re.IGNORECASE),
    UNTRANSLATED: re.compile(r"(?:not?|n't).?translat|^tw4win", re.IGNORECASE),
}
_USUAL_SHARE = 0.9  # a font that this much of a document has is no sign of code
_MARKUP = re.compile(r"[\x00-\x08\x0a-\x1f\ufffe\uffff`]")


class Format(NamedTuple):
    """What neighbouring nodes must share, if words are to move freely among them."""

    fixed: str = ""  # the kind of text that it is, if it cannot change
    emphases: frozenset[tuple[str, str]] = frozenset()
    link: Any = None
    ranges: int = 0  # how many bookmarks, comments or other elements must go on holding its words
    apart: Any = None  # the last mark or picture before it, so that none is crossed
    is_break: bool = False

    @property
    def depth(self) -> int:
        return len(self.emphases) + (self.link is not None) + self.ranges


Stretch = tuple[Format, list[Any]]  # nodes that follow each other in one format


@dataclass
class Paragraph:
    number: int  # among all of the document's paragraphs
    stretches: list[Stretch]
    texts: list[str]  # one for each stretch. An empty one is a slot, where new words may go.

    def passages(self) -> Iterator[Passage]:
        runs, start = list[Placed](), 0
        for (form, _), text in zip(self.stretches, self.texts, strict=True):
            if form.is_break:
                run = BREAK
            else:
                run = atom(text) if form.fixed and text.strip() else Run(text, depth=form.depth)
            runs.append(Placed(start, start + len(text), run) if text else edge(start))
            start += len(text) + len(SEAM)
        return passages_of(SEAM.join(self.texts) + "\n", [runs], _MARKUP)

    def changes(self, line: str) -> Iterator[tuple[list[Any], str]]:
        """Yield the nodes and the new text of each stretch that differs in a respelled line."""
        for (_, nodes), old, new in zip(self.stretches, self.texts, line.split(SEAM), strict=False):
            if new != old:
                yield nodes, new


class ZippedDocument(ABC):
    tracks_changes: ClassVar[bool] = False
    paragraphs: Sequence[Paragraph]
    skipped: list[str]

    @abstractmethod
    def rewritten(self, lines: Iterable[str], tracked: bool) -> bytes:
        """Return the file with a respelled line for each paragraph. It can be called only once."""


class Outline:
    """Follows a document's headings, under one of which a bibliography may lie."""

    def __init__(self, how: Reading) -> None:
        self._how, self._in_bibliography = how, False

    def kind_of(self, text: str, kind: str, may_be_heading: bool) -> str:
        """Return the kind of the next paragraph, if it is skipped for its `kind` or its place."""
        named = bool(BIBLIOGRAPHY_HEADING.match(text))
        if kind in (HEADINGS, FIXED_HEADINGS) or (named and may_be_heading):
            self._in_bibliography = named
            return "" if kind == HEADINGS and self._how.takes_heading(text) else HEADINGS
        return BIBLIOGRAPHY if self._in_bibliography else kind


def stretches_of(nodes: Iterable[tuple[Format, Any]]) -> list[Stretch]:
    groups = groupby(nodes, key=lambda pair: pair[0])
    return [(form, [node for _, node in pairs]) for form, pairs in groups]


def kind_of_style(names: Sequence[str]) -> str:
    kinds = [kind for kind, sign in _STYLES.items() if any(map(sign.search, names))]
    return FIXED_HEADINGS if HEADINGS in kinds and kinds[1:] else next(iter(kinds), "")


def kind_of_texts(texts: Iterable[tuple[Format, str]]) -> str:
    """Return the kind of a paragraph in which all is fixed, or nothing if it has prose."""
    kinds = [form.fixed for form, text in texts if text.strip()]
    return kinds[0] if kinds and all(kinds) else ""


def usual_signs(signs: Iterable[tuple[str, str]]) -> set[str]:
    """Find the signs of code or of a name that nearly all the text has. Each comes with a text."""
    sizes = Counter[str]()
    for sign, text in signs:
        sizes[sign] += len(text)
    return {sign for sign in sizes if sizes[sign] >= _USUAL_SHARE * sizes.total()}


def edits_by_node(texts: Sequence[str], rewritten: str) -> dict[int, list[Difference]]:
    """List the edits of each node that changes. Added words go in the node of the word before."""
    source = "".join(texts)
    owners = [number for number, old in enumerate(texts) for _ in old] or [0]  # by character
    edits: list[list[Difference]] = [[] for _ in texts]
    for kind, words, start, end in placed_edits(source, rewritten):
        if kind == "added":
            edits[owners[max(start - 1, 0)]].append(Difference(kind, words))
        for owner, size in Counter(owners[start:end]).items():
            edits[owner].append(Difference(kind, source[start : (start := start + size)]))
    return {n: own for n, own in enumerate(edits) if any(edit.kind != "kept" for edit in own)}
