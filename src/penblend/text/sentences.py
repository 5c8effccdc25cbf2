"""Cutting text into sentences, and sentences into pieces short enough, with nothing lost."""

import re
from collections.abc import Callable, Sequence

import sentencex

Span = tuple[int, int]

# From the best place to cut to the worst
_BREAKS = [
    re.compile(p) for p in (r"(?<=[.!?;:])\s+|(?<=[。！？；])", r"(?<=,)\s+|(?<=[，、])", r"\s+")
]
# sentencex ends a sentence at these abbreviations, and at a citation that follows any.
_ABBREVIATIONS = """
al alg ca cf ch chap def dept ed eds eq eqn eqs esp etc fig figs ibid lem
nos nr op para pp prop ref refs resp sec secs sect tab thm vol vols vs abb abs ggf usw
"""
_MAY_GO_ON = re.compile(
    rf"(?:\b(?:{'|'.join(_ABBREVIATIONS.split())})\.|\.(?: ?\[[^][]+\])+)$", re.IGNORECASE
)
_GOES_ON = re.compile(r"[\d,;:]|[(\[][^()[\]]*\d[^()[\]]*[)\]]")  # a number or a citation
_NEVER_ENDS = re.compile(r"\b(?:suppl|bzw|vgl|viz|incl|excl|approx)\.$", re.IGNORECASE)
_ENDING_CHARACTERS = 100
_NO_BREAK_SPACE = re.compile("[\xa0\u202f]")


def sentence_spans(text: str) -> list[Span]:
    """Find where each sentence starts and ends. Only white space lies between them."""
    text = _NO_BREAK_SPACE.sub(" ", text)  # sentencex knows "et al." only with a plain space
    spans: list[Span] = []
    for start, end in _segments(text):
        if spans and _continues(text, spans[-1], text[start:end]):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def sentences_of(text: str) -> list[str]:
    """Cut a text into its sentences."""
    return [text[start:end] for start, end in sentence_spans(text)]


def _continues(text: str, before: Span, after: str) -> bool:
    ending = text[max(before[0], before[1] - _ENDING_CHARACTERS) : before[1]]
    goes_on = after[0].islower() or _GOES_ON.match(after)
    return bool((goes_on and _MAY_GO_ON.search(ending)) or _NEVER_ENDS.search(ending))


def _segments(text: str) -> list[Span]:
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
