"""The sentences of one file of prose, in any format. Markup, code and records are refused."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path

from penblend.corpus.layout import Layout
from penblend.corpus.spool import Texts
from penblend.errors import PenblendError
from penblend.text.documents.formats import DOCUMENT_KINDS, paragraphs_of
from penblend.text.files import kind, read_lines
from penblend.text.limits import MAX_PARAGRAPH_CHARACTERS, MIN_SENTENCES_A_STYLE
from penblend.text.sentences import sentence_spans, sentences_of
from penblend.text.wrapping import paragraphs

_GUTENBERG = re.compile(r"\s*\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG", re.IGNORECASE)
_LICENCE_LINES = 1000
_SAMPLE_LINES = 2000
_PROSE_SHARE = 0.15
_MESSAGES = range(MIN_SENTENCES_A_STYLE, 100)  # more are better learned sentence by sentence

_CODE_SUFFIXES = """
adoc ass bib c cpp cs css go h ics ini ipynb java js jsx log lrc org php po pot py rb rs rst sbv
sh sql ssa svg toml ts tsx ttml vcf xml yaml yml
"""
_CODE_KINDS = frozenset(f".{suffix}" for suffix in _CODE_SUFFIXES.split())
_CODE_STARTS = [
    r"<[!?/]?[A-Za-z-][^<>]*(?:>|$)",  # a tag
    r"[\[{(]\s*[\"'{\[][^\"']*[\"']\s*[:,]|\"[^\"]*\"\s*:|\".*\",$|[\[\]{}(),;\s]+$",  # JSON
    r"(?:- )?[a-z_][\w.-]*:(?:\s|$)|[A-Z][A-Z-]+[:;]\S|\[[\w.-]+\]$",  # a key, or a section
    r"[\w.$\[\]\"'-]+ *[-+*:]?=|.*(?:[{]|\);)$",  # a statement
    r"(?:def|class|func|fn|var|let|const) \w+ ?[(:=]|import [\w.]+;?$|from [\w.]+ import ",
    r"#include|#define|#[!: ]|//|/\*|\.\. |\\[A-Za-z]+|msg(?:id|str) |@\w+[{(]|\.[A-Z]{1,2}\b",
    r"(?:INSERT INTO|CREATE TABLE|SELECT .* FROM) ",
    r".{0,50}\d:\d\d:\d\d|\[\d+:\d\d|\W?\d{1,4}[./-]\d\d?[./-]\d{2,4}\W{1,3}\d\d?:\d\d",  # a stamp
]
_CODE_START = re.compile("|".join(_CODE_STARTS))
# Calls, operators, closing tags, commands, wiki links, and separators with no space after them
_SYNTAX = re.compile(
    r"[a-z]\((?!s\))|[a-z]_[a-z]+[_.(]|[=!]=|=>|::|</\w|\w=[\"\w]|\\[A-Za-z]{2}|\[\[|\w ?\| ?\w"
    r"|[^\s\d,][,;][A-Za-z0-9]|\d[,;][A-Za-z\"]|\"[,;]\"|\$[{(A-Za-z_]|\d\d <\w+>"
)
_CHARACTERS_A_SIGN = 80  # prose has such a sign now and then, and code has one in each line
_FULL_LINE = 60  # a longer line weighs no more, and a date above a paragraph weighs little
_SAMPLE_CHARACTERS = 2000
_MOST_SHARE = 1 / 3  # the rest of a program is its comments, which look like prose
_MOST_SHARE_UNKNOWN = 1 / 8  # under a suffix that does not say that the file is plain text


class NotProse(PenblendError):
    """In a folder, such a file is skipped."""


def file_sentences(path: Path, layout: Layout, skipped: Counter[str]) -> Iterator[str]:
    if kind(path) in DOCUMENT_KINDS:
        paragraphs = _without_licence(Texts.of(paragraphs_of(path, layout.encoding)), skipped)
        return (sentence for text in paragraphs for sentence in sentences_of(text))
    lines = _without_licence(Texts.of(read_lines(path, layout.encoding)), skipped)
    if not layout.lines:
        _check_prose(path, lines)
    return _line_sentences(lines, layout)


def starts_as_prose(path: Path, encoding: str | None) -> bool:
    """Say whether a file whose suffix tells nothing is plain text."""
    try:
        with closing(read_lines(path, encoding)) as lines:
            _check_prose(path, list(islice(lines, _SAMPLE_LINES)))
    except PenblendError:
        return False
    return True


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
    sample = _sample(texts)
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


def _check_prose(path: Path, lines: Sequence[str]) -> None:
    """Refuse markup, code and records, which must not be learned as a style."""
    sample = [line.strip()[:_SAMPLE_CHARACTERS] for line in _sample(lines)]
    syntax = list(filter(_is_syntax, filter(None, sample)))
    share = _MOST_SHARE if kind(path) in (".txt", ".text") else _MOST_SHARE_UNKNOWN
    if kind(path) in _CODE_KINDS or _weight(syntax) > share * _weight(sample):
        example = f", such as {max(syntax[:5], key=len)[:40]!r}" if syntax else ""
        raise NotProse(
            f"{path} is mostly markup, code or records{example}. Save its prose as plain text. "
            "If it is a table, give --separator; if it is plain text, give --lines."
        )


def _weight(lines: Sequence[str]) -> int:
    return sum(min(len(line), _FULL_LINE) for line in lines)


def _is_syntax(line: str) -> bool:
    signs = len(_SYNTAX.findall(line)) * _CHARACTERS_A_SIGN >= len(line)
    figures = sum(map(str.isdigit, line)) > len(line) / 3
    encoded = len(line) > _FULL_LINE and line.isascii() and " " not in line
    return bool(_CODE_START.match(line)) or figures or encoded or signs


def _sample(lines: Sequence[str]) -> Sequence[str]:
    return lines[:: len(lines) // _SAMPLE_LINES + 1]
