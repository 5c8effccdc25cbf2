"""The sentences of one file of prose, in any format."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from penblend.corpus.layout import Layout
from penblend.corpus.markup import check_prose
from penblend.corpus.prose import sentences
from penblend.corpus.spool import Texts
from penblend.text.documents.formats import BINARY_KINDS, MARKED_KINDS, paragraphs_of
from penblend.text.files import kind, read_lines
from penblend.text.sentences import sentences_of

DOCUMENT_KINDS = {*BINARY_KINDS, *MARKED_KINDS}

_GUTENBERG = re.compile(r"\s*\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG", re.IGNORECASE)
_LICENCE_LINES = 1000


def file_sentences(path: Path, layout: Layout, skipped: Counter[str]) -> Iterator[str]:
    if kind(path) in DOCUMENT_KINDS:
        paragraphs = _without_licence(Texts.of(paragraphs_of(path, layout.encoding)), skipped)
        return (sentence for text in paragraphs for sentence in sentences_of(text))
    lines = _without_licence(Texts.of(read_lines(path, layout.encoding)), skipped)
    if not layout.lines:
        check_prose(path, lines)
    return sentences(lines, layout)


def _without_licence(lines: Texts, skipped: Counter[str]) -> Texts:
    """Keep only what lies between the two marks of a Project Gutenberg book."""
    if not any(map(_GUTENBERG.match, lines[:_LICENCE_LINES])):
        return lines
    marks = {m[1].upper(): n for n, line in enumerate(lines) if (m := _GUTENBERG.match(line))}
    book = lines[marks.get("START", -1) + 1 : marks.get("END")]
    filled = [sum(bool(line.strip()) for line in part) for part in (lines, book)]
    skipped["lines of Project Gutenberg's header and licence"] += filled[0] - filled[1]
    return book
