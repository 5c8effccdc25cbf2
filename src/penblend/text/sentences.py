"""Cutting text into sentences, and sentences into pieces short enough, with nothing lost."""

import re
from collections.abc import Callable, Sequence

import sentencex

Span = tuple[int, int]

# From the best place to cut to the worst
_BREAKS = [
    re.compile(p) for p in (r"(?<=[.!?;:])\s+|(?<=[。！？；])", r"(?<=,)\s+|(?<=[，、])", r"\s+")
]


def sentence_spans(text: str) -> list[Span]:
    """Where each sentence starts and ends; only white space lies between them."""
    spans, position = [], 0
    for piece in sentencex.segment("en", text):
        if (piece := piece.strip()) and (start := text.find(piece, position)) >= 0:
            spans.append(trimmed(text, position, position := start + len(piece)))
    if text[position:].strip():
        spans.append(trimmed(text, position, len(text)))
    return spans


def trimmed(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return start, start + len(piece.strip())


def fitting_spans(text: str, span: Span, fits: Callable[[str], bool]) -> list[Span]:
    """Halve the span at its best break until every piece fits."""
    start, end = span
    if end - start < 2 or fits(text[start:end]):
        return [span]
    middle, margin = (start + end) // 2, max((end - start) // 5, 1)
    cut = middle
    for pattern in _BREAKS:
        if found := [m.start() for m in pattern.finditer(text, start + margin, end - margin)]:
            cut = min(found, key=lambda place: abs(place - middle))
            break
    halves = trimmed(text, start, cut), trimmed(text, cut, end)
    return [piece for half in halves for piece in fitting_spans(text, half, fits)]


def spliced(text: str, spans: Sequence[Span], replacements: Sequence[str]) -> str:
    parts, position = [], 0
    for (start, end), replacement in zip(spans, replacements, strict=True):
        parts += [text[position:start], replacement]
        position = end
    return "".join([*parts, text[position:]])
