"""A WhatsApp chat, as Android or iOS exports it in any language."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path

from penblend.corpus.messages.message import NOTICES, Message, without_formatting
from penblend.text.files import read_lines

# Android writes "12/03/24, 09:00 - ", and iOS "[12/03/24, 09:00:00] ". A language may put words
# around the time: "à 17:00", "klo 17.00", "下午5:00", "5:00 p. m.".
_DATE = r"\d{1,4}[./年년-] ?\d\d?[./月월-] ?\d{1,4}"
_CLOCK = r"\d\d?(?:[:.]| h )\d\d(?:[:.]\d\d)?"
_TIME = rf"{_CLOCK}[^\d\]:]{{0,14}}?"
_STAMP = rf"(?:{_DATE}\D{{1,14}}{_TIME}|{_TIME}{_DATE})"
# With no bracket or dash to end the stamp, only the usual words after a time are part of it.
_HALF_DAY = r"(?: ?(?i:[ap]\.? ?m\.?|vorm\.|nachm\.|Uhr|[fe]m|[صم]))?"
_OPEN_STAMP = rf"(?:{_DATE}\D{{1,14}}{_CLOCK}{_HALF_DAY}|{_TIME}{_DATE})"
_NAME = r'[^:"“«„]{1,60}'
# A line inside a message may start with a date and a time too, but seldom with seconds or a name.
_OPEN_END = rf"(?::|(?<=:\d\d:\d\d)|(?= {_NAME}:(?: |$)))"
_START = re.compile(
    rf"\u200e?(?:\[{_STAMP}\]|{_STAMP} [-–]|{_OPEN_STAMP}{_OPEN_END}) (?:({_NAME}):(?: |$))?"
)
_DIRECTION_MARKS = re.compile("[\u200f\u202a-\u202e\u2066-\u2069]")
# iOS starts a notice with U+200E. On Android, only the wording shows one.
_NOTICE = re.compile(
    r"\u200e(?!.*\.\w{2,4} \().*|.* • \u200e.*|null|POLL:\n.*|\w+: https://maps\.google\.\S+"
    r"|Missed (?:group )?(?:voice|video) call|live location shared|Waiting for this message.*"
    r"|Messages and calls are end-to-end encrypted.*|(?:image|video|audio|sticker|GIF) omitted"
    r"|(?:This message was deleted|You deleted this message"
    r"|Diese Nachricht wurde gelöscht|Du hast diese Nachricht gelöscht"
    r"|Ce message a été supprimé|Vous avez supprimé ce message"
    r"|Se eliminó este mensaje|Este mensaje fue eliminado|Eliminaste este mensaje"
    r"|Mensagem apagada|(?:Esta|Essa) mensagem foi apagada|Você apagou esta mensagem"
    r"|Questo messaggio è stato eliminato|Hai eliminato questo messaggio"
    r"|Dit bericht is verwijderd|(?:U hebt|Je hebt) dit bericht verwijderd)\.?",
    re.DOTALL,
)
# "<Media omitted>" or "a.jpg (file attached)" before a caption, and "<This message was edited>"
_ADDED = re.compile(
    r"\A(?:<[^<>\n]+>|.+\.[a-z]\w{1,3} \([^()\d\n]+\))$"
    r"|\u200e\w+ omitted\Z|[ \u200e]<[^\W\d][^<>\n]+>\Z",
    re.MULTILINE,
)
_LOG_LEVEL = re.compile(r"\b(?:DEBUG|INFO|WARN|WARNING|ERROR)\b|^(?:debug|info|warn|error)|\[\w+\]")
_SAMPLE_LINES = 200


def is_whatsapp(path: Path, encoding: str | None) -> bool:
    with closing(read_lines(path, encoding)) as lines:
        sample = filter(str.strip, islice(lines, _SAMPLE_LINES))
        starts = [_START.match(_cleaned(line)) for line in sample]
    names = [start[1] for start in starts if start and start[1]]
    if not names or sum(bool(_LOG_LEVEL.search(name)) for name in names) > len(names) / 2:
        return False
    # Most lines of a chat of long messages have no stamp, but its first line has one.
    return len(names) >= (0.1 if starts[0] else 0.5) * len(starts)


def whatsapp_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    for name, whole in _entries(read_lines(path, encoding)):
        text = _ADDED.sub("", whole).strip()
        if not name or not text or _NOTICE.fullmatch(whole) or _NOTICE.fullmatch(text):
            skipped[NOTICES] += 1
        else:
            yield Message(without_formatting(text), name.strip("~\u200e "))


def _cleaned(line: str) -> str:
    return " ".join(_DIRECTION_MARKS.sub("", line).split())


def _entries(lines: Iterable[str]) -> Iterator[tuple[str | None, str]]:
    """Yield each author and text. A line with no stamp goes on from the one before."""
    name, parts = None, list[str]()
    for line in filter(str.strip, lines):
        if start := _START.match(line := _cleaned(line)):
            if parts:
                yield name, "\n".join(parts)
            name, parts = start[1], []
        parts.append(line[start.end() if start else 0 :])
    if parts:
        yield name, "\n".join(parts)
