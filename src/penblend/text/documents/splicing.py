"""Rewriting a zip of XML parts by splicing new words into their source. Every other byte stays."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path
from typing import IO, ClassVar, NamedTuple

from penblend.text.differences import Difference
from penblend.text.documents.archives import Archive
from penblend.text.documents.paragraphs import (
    CODE,
    Format,
    Paragraph,
    ZippedDocument,
    edits_by_node,
    kind_of_texts,
    stretches_of,
    usual_signs,
)
from penblend.text.documents.passages import UNTRANSLATED, Reading
from penblend.text.sentences import spliced


class Node(NamedTuple):
    """Text, and the characters of a part that spell it. One with no text is a slot."""

    start: int
    end: int
    text: str = ""
    form: Format = Format()
    tags: tuple[str, str] = ("", "")  # that open and close its formatting, inside its paragraph

    def enclosing(self, spelling: str) -> str:
        return spelling.join(self.tags)


class Block(NamedTuple):
    """A paragraph as a reader finds it, with a slot at each end of each of its lines."""

    part: str
    nodes: list[Node]
    kind: str = ""  # if it is skipped


class Splice(NamedTuple):
    start: int
    end: int
    spelling: str


class SplicedDocument(ZippedDocument):
    refusal: ClassVar[str]

    def __init__(self, file: Path | IO[bytes], how: Reading | None = None) -> None:
        self._archive, self._how, self.skipped = Archive(file, self.refusal), how or Reading(), []
        with self._archive.reading():
            blocks = list(self._blocks())
        signs = ((node.form.fixed, node.text) for block in blocks for node in block.nodes)
        usual, paragraphs = usual_signs(signs) & {CODE, UNTRANSLATED}, []
        self._parts: list[str] = []  # one for each paragraph
        for number, (part, nodes, kind) in enumerate(blocks, 1):
            if not any(node.text.strip() for node in nodes):
                continue
            nodes = [node._replace(form=_settled(node.form, usual)) for node in nodes]
            formed = [(node.form, node) for node in _with_styled_slots(nodes)]
            if kind := kind or kind_of_texts((form, node.text) for form, node in formed):
                self.skipped.append(kind)
                continue
            stretches = stretches_of(formed)
            texts = ["".join(node.text for node in stretch) for _, stretch in stretches]
            paragraphs.append(Paragraph(number, stretches, texts))
            self._parts.append(part)
        self.paragraphs = paragraphs

    def rewritten(self, lines: Iterable[str], tracked: bool) -> bytes:
        edited = defaultdict[str, list[tuple[Node, list[Difference]]]](list)
        for part, paragraph, line in zip(self._parts, self.paragraphs, lines, strict=True):
            for nodes, text in paragraph.changes(line):
                edits = edits_by_node([node.text for node in nodes], text)
                edited[part] += [(nodes[n], edits[n]) for n in edits]
        parts = {}
        for part, nodes in edited.items():
            source = self._archive.text(part)
            splices = sorted(self._splices(source, nodes, tracked), key=lambda splice: splice[:2])
            text = spliced(source, [s[:2] for s in splices], [s.spelling for s in splices])
            parts[part] = self._archive.encoded(part, text)
        return self._archive.with_parts(parts)

    @abstractmethod
    def _blocks(self) -> Iterator[Block]:
        """Yield the paragraphs in reading order, and add to `skipped` any other prose."""

    def _splices(
        self, source: str, edited: Sequence[tuple[Node, list[Difference]]], tracked: bool
    ) -> Iterable[Splice]:
        for node, edits in edited:
            kept = (spelled(source, node, edit) for edit in edits if edit.kind != "removed")
            yield splice_of(node, "".join(kept))


def spelled(source: str, node: Node, edit: Difference) -> str:
    """Spell some of a node's words. An entity that is kept stays as it was written."""
    is_whole = edit == ("kept", node.text)
    return source[node.start : node.end] if is_whole else escape(edit.text, quote=False)


def splice_of(node: Node, spelling: str) -> Splice:
    return Splice(node.start, node.end, spelling if node.text else node.enclosing(spelling))


def line_break(start: int, end: int, tags: tuple[str, str] = ("", "")) -> list[Node]:
    """Make a tab or a line's end that is inside these tags, between slots that step out of them."""
    before, after = (Node(place, place, tags=(tags[1], tags[0])) for place in (start, end))
    return [before, Node(start, end, " ", Format(apart=start, is_break=True)), after]


def _settled(form: Format, usual: set[str]) -> Format:
    """Free text that is fixed only by a usual sign. Other fixed text is joined by its kind."""
    if form.fixed in usual:
        return form._replace(fixed="")
    return Format(form.fixed) if form.fixed else form


def _with_styled_slots(nodes: list[Node]) -> Iterator[Node]:
    """Give each slot the formatting of the plainest text, and a stretch of its own."""
    opening, closing = min(
        (node for node in nodes if node.text.strip()),
        key=lambda node: (bool(node.form.fixed), node.form.link is not None, node.form.depth),
    ).tags
    for node in nodes:
        tags = node.tags[0] + opening, closing + node.tags[1]
        yield node if node.text else node._replace(form=Format(apart=object()), tags=tags)
