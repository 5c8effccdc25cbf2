"""The sentences of one file that is no table: prose in any format, a book, or a chat."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from penblend.corpus.layout import Layout
from penblend.corpus.prose import sentences
from penblend.corpus.spool import Texts
from penblend.documents.formats import BINARY_KINDS, HTML_KINDS, paragraphs_of
from penblend.text.files import kind, read_lines
from penblend.text.sentences import sentence_spans

DOCUMENT_KINDS = BINARY_KINDS | HTML_KINDS

_GUTENBERG = re.compile(r"\s*\*\*\* ?(START|END) OF TH(?:E|IS) PROJECT GUTENBERG", re.IGNORECASE)
_LICENCE_LINES = 1000
# Android writes "12/03/24, 09:00 - ", and iOS "[12/03/24, 09:00:00] ".
_STAMP = r"\d{1,4}[./-]\d\d?[./-]\d{2,4},? \d\d?[:.]\d\d(?:[:.]\d\d)?(?:\s?[aApP]\.?\s?[mM]\.?)?"
_MESSAGE = re.compile(rf'\u200e?(?:\[{_STAMP}\]|{_STAMP} [-–]) (?:([^:"“]{{1,60}}): )?(.*)')
_NOTICE = re.compile(r"\u200e|<[^>]*>$|(?:This message was|You) deleted|null$|.*\(file attached\)$")
_EDITED = re.compile(r"\u200e?<This message was edited>$")
_CHAT_LINES, _CHAT_SHARE = 200, 0.2


def labelled_sentences(
    path: Path, style: str, layout: Layout, skipped: Counter[str]
) -> Iterator[tuple[str, str]]:
    """(sentence, `style`), or for a WhatsApp export, (message, its author)."""
    if kind(path) in DOCUMENT_KINDS:
        paragraphs = _without_licence(Texts.of(paragraphs_of(path, layout.encoding)), skipped)
        return ((p[a:b], style) for p in paragraphs for a, b in sentence_spans(p))
    lines = _without_licence(Texts.of(read_lines(path, layout.encoding)), skipped)
    stamped = [bool(_MESSAGE.match(line)) for line in lines[:_CHAT_LINES] if line.strip()]
    if stamped and stamped[0] and sum(stamped) >= _CHAT_SHARE * len(stamped):
        return _messages(lines, skipped)
    return ((text, style) for text in sentences(lines, layout))


def _without_licence(lines: Texts, skipped: Counter[str]) -> Texts:
    """Of a Project Gutenberg book, only what lies between its two marks."""
    if not any(map(_GUTENBERG.match, lines[:_LICENCE_LINES])):
        return lines
    marks = {m[1].upper(): n for n, line in enumerate(lines) if (m := _GUTENBERG.match(line))}
    book = lines[marks.get("START", -1) + 1 : marks.get("END")]
    filled = [sum(bool(line.strip()) for line in part) for part in (lines, book)]
    skipped["lines of Project Gutenberg's header and licence"] += filled[0] - filled[1]
    return book


def _messages(lines: Sequence[str], skipped: Counter[str]) -> Iterator[tuple[str, str]]:
    author = None
    for line in filter(str.strip, lines):
        if message := _MESSAGE.match(line):
            author, line = message.groups()
            author = None if _NOTICE.match(line) else author
        if author is None:
            skipped["notices of the chat"] += 1
        else:
            yield _EDITED.sub("", line), author.strip("~\u200e\u202a\u202c\u202f ")
