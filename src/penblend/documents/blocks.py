"""A document as blocks: prose to rewrite, and everything else to leave exactly as it is."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, groupby, islice

from markdown_it import MarkdownIt
from rapidfuzz.distance import Levenshtein

from penblend.corpus.layout import Layout
from penblend.corpus.prose import is_wrapped, paragraphs

_MARKERS = re.compile(r"(?:\s|>|(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s)?)*")
_FRONT_MATTER_FENCES = ("---", "+++")
_HEAD_LINES = 200


@dataclass(frozen=True)
class Block:
    """Lines that are rewritten as one text. Each is (what precedes, its prose, what follows)."""

    lines: list[tuple[str, str, str]]

    @property
    def text(self) -> str:
        return " ".join(prose for _, prose, _ in self.lines)

    def laid_out(self, rewritten: str) -> list[str]:
        """The new text on as many lines as the old, broken at the same words."""
        parts = [prose for _, prose, _ in self.lines]
        if rewritten != self.text:
            parts = _broken_alike(parts, rewritten) if len(parts) > 1 else [rewritten]
        return [a + new + b for (a, _, b), new in zip(self.lines, parts, strict=True)]


def _broken_alike(lines: Sequence[str], rewritten: str) -> list[str]:
    old, new = " ".join(lines).split(), rewritten.split()
    edits = Levenshtein.editops(old, new)
    places = [edit.src_pos for edit in edits]
    growth = [0, *accumulate((e.tag == "insert") - (e.tag == "delete") for e in edits)]
    ends = list(accumulate(len(line.split()) for line in lines[:-1]))
    cuts = [0, *(end + growth[bisect_left(places, end)] for end in ends), len(new)]
    return [" ".join(new[start:end]) for start, end in zip(cuts, cuts[1:], strict=False)]


def line_blocks(lines: Iterable[str]) -> Iterator[Block]:
    return (Block([("", line, "")]) for line in lines)


def text_blocks(lines: Iterator[str], layout: Layout) -> Iterator[Block]:
    """A block a line, or a block a paragraph if the file starts as hard-wrapped prose."""
    head = list(islice(lines, _HEAD_LINES))
    if not (layout.lines == "wrapped" if layout.lines else is_wrapped(head)):
        yield from line_blocks(chain(head, lines))
        return
    for _, run in groupby(chain(head, lines), key=lambda line: bool(line.strip())):
        while chunk := list(islice(run, _HEAD_LINES)):
            for paragraph in paragraphs(chunk, replace(layout, lines="wrapped")):
                yield Block([_margins(line) for line in paragraph])


def _margins(line: str) -> tuple[str, str, str]:
    return line.partition(line.strip()) if line.strip() else (line, "", "")


def markdown_blocks(lines: Sequence[str]) -> Iterator[Block]:
    """Paragraphs, in lists and quotations too. Headings, code, tables and HTML are left alone."""
    body = 0
    if lines and lines[0] in _FRONT_MATTER_FENCES and lines[0] in lines[1:]:
        body = lines.index(lines[0], 1) + 1
    parser = MarkdownIt().enable("table").disable("inline")
    position = 0
    for token in parser.parse("\n".join([""] * body + list(lines[body:]))):
        if token.type == "paragraph_open" and token.map:
            start, end = token.map
            yield from (Block([(line, "", "")]) for line in lines[position:start])
            yield Block([_markdown_margins(line) for line in lines[start:end]])
            position = end
    yield from (Block([(line, "", "")]) for line in lines[position:])


def _markdown_margins(line: str) -> tuple[str, str, str]:
    body = line.rstrip(" \t\\")
    start = next(_MARKERS.finditer(body)).end()
    return body[:start], body[start:], line[len(body) :]
