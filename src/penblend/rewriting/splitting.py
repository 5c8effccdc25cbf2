"""Cutting a text into the pieces that are rewritten. All between them stays as it is."""

import io
from collections.abc import Callable, Iterator
from itertools import groupby

from penblend.text.documents.mail_bodies import OWN, pasted_roles
from penblend.text.documents.plain import LIST_MARKER
from penblend.text.runs import BREAK, LINE_BREAK, Run, shared_out
from penblend.text.sentences import Span, fitting_spans, sentence_spans, trimmed


def split(
    text: str, fits: Callable[[str], bool], longest_whole: float, unbroken: list[Span]
) -> list[Span]:
    """Find sentences that fit, or whole passages if short. No cut falls inside `unbroken`."""
    inside = {place for start, end in unbroken for place in range(start + 1, end)}
    joined: list[Span] = []
    for first, last in (span for own in _own_words(text) for span in _passages(text, *own)):
        whole = last - first <= longest_whole
        for start, end in [(0, last - first)] if whole else sentence_spans(text[first:last]):
            goes_on = joined and first + start in inside
            joined.append((joined.pop()[0] if goes_on else first + start, first + end))
    fitting = (piece for span in joined for piece in fitting_spans(text, span, fits))
    return [
        (start, end)
        for start, end in fitting
        if inside.isdisjoint((start, end)) and any(map(str.isalpha, text[start:end]))
    ]


def on_one_line(piece: str) -> str:
    return LINE_BREAK.sub(" ", piece)


def on_its_lines(piece: str, rewritten: str) -> str:
    """Break the rewrite of `on_one_line(piece)` at the same words as the piece."""
    parts = LINE_BREAK.split(piece)
    runs = [BREAK if place % 2 else Run(part) for place, part in enumerate(parts)]
    parts[::2] = (shared_out(runs, rewritten) or parts)[::2]
    return "".join(parts)


def _own_words(text: str) -> Iterator[Span]:
    """Yield the whole text, or if it is a mail, each part that its sender has newly written."""
    lines = list(io.StringIO(text, newline="")) if "\n" in text else []
    if not (roles := lines and pasted_roles(lines)):
        yield 0, len(text)
        return
    end = 0
    for role, group in groupby(zip(lines, roles, strict=True), key=lambda item: item[1]):
        start, end = end, end + sum(len(line) for line, _ in group)
        if role in OWN:
            yield start, end


def _passages(text: str, start: int, stop: int) -> Iterator[Span]:
    """Yield lines, less any list marker. One that starts in lower case goes on from the last."""
    for gap in [*LINE_BREAK.finditer(text, start, stop), None]:
        if gap and gap[0].count("\n") < 2 and text[gap.end() : gap.end() + 1].islower():
            continue
        marker, end = LIST_MARKER.match(text, start), gap.start() if gap else stop
        if text[start:end].strip():
            yield trimmed(text, min(marker.end(), end) if marker else start, end)
        start = gap.end() if gap else end
