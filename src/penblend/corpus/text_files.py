"""The sentences of one file of prose, in any format."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from penblend.corpus.layout import Layout
from penblend.corpus.markup import check_prose
from penblend.corpus.spool import Texts
from penblend.text.documents.formats import BINARY_KINDS, MARKED_KINDS, paragraphs_of
from penblend.text.files import kind, read_lines
from penblend.text.limits import MAX_PARAGRAPH_CHARACTERS, MIN_SENTENCES_A_STYLE
from penblend.text.sentences import sentence_spans, sentences_of
from penblend.text.wrapping import paragraphs

DOCUMENT_KINDS = {*BINARY_KINDS, *MARKED_KINDS}

_GUTENBERG = re.compile(r"\s*\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG", re.IGNORECASE)
_LICENCE_LINES = 1000
_SAMPLE_LINES = 2000
_PROSE_SHARE = 0.15
_MESSAGES = range(MIN_SENTENCES_A_STYLE, 100)  # more are better learned sentence by sentence


def file_sentences(path: Path, layout: Layout, skipped: Counter[str]) -> Iterator[str]:
    if kind(path) in DOCUMENT_KINDS:
        paragraphs = _without_licence(Texts.of(paragraphs_of(path, layout.encoding)), skipped)
        return (sentence for text in paragraphs for sentence in sentences_of(text))
    lines = _without_licence(Texts.of(read_lines(path, layout.encoding)), skipped)
    if not layout.lines:
        check_prose(path, lines)
    return _line_sentences(lines, layout)


def _without_licence(lines: Texts, skipped: Counter[str]) -> Texts:
    """Keep only what lies between the two marks of a Project Gutenberg book."""
    if not any(map(_GUTENBERG.match, lines[:_LICENCE_LINES])):
        return lines
    marks = {m[1].upper(): n for n, line in enumerate(lines) if (m := _GUTENBERG.match(line))}
    book = lines[marks.get("START", -1) + 1 : marks.get("END")]
    filled = [sum(bool(line.strip()) for line in part) for part in (lines, book)]
    skipped["lines of Project Gutenberg's header and licence"] += filled[0] - filled[1]
    return book


def _line_sentences(lines: Sequence[str], layout: Layout) -> Iterator[str]:
    """Find the sentences of lines that are sentences, paragraphs, wrapped prose or verse."""
    runs = paragraphs(lines, layout.wrapped)
    texts = Texts.of(text for run in runs if (text := " ".join(map(str.strip, run))))
    # A file that someone has already cut into sentences is cut better than we would cut it.
    sample = texts[:: len(texts) // _SAMPLE_LINES + 1]
    several = sum(len(sentence_spans(text)) > 1 for text in sample)
    is_cut = several < _PROSE_SHARE * len(sample) or _are_messages(texts, lines)
    if layout.lines == "single" or (is_cut and not layout.lines):
        return iter(texts)
    return (sentence for text in texts for sentence in sentences_of(text))


def _are_messages(texts: Sequence[str], lines: Sequence[str]) -> bool:
    """Say whether these are a few replies or paragraphs, one a line, and so each one example."""
    return (
        len(texts) in _MESSAGES
        and len(texts) == sum(bool(line.strip()) for line in lines)
        and max(map(len, texts)) <= MAX_PARAGRAPH_CHARACTERS
    )
