"""Plain text, streamed: a passage a line, or a paragraph if it starts as hard-wrapped prose."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from penblend.text.documents.passages import Passage, passages_of, prose
from penblend.text.wrapping import is_wrapped, paragraphs

_HEAD_LINES = 200


def plain_passages(lines: Iterator[str], wrapped: bool | None) -> Iterator[Passage]:
    """Yield a passage for each line or wrapped paragraph. The lines have their endings."""
    head = list(islice(lines, _HEAD_LINES if wrapped is None else 0))
    lines = chain(head, lines)
    if wrapped is None:
        wrapped = is_wrapped([line.rstrip() for line in head])
    for source in _paragraphs(lines) if wrapped else lines:
        start = int(source.startswith("\ufeff"))
        yield from passages_of(source, [prose(source, start, len(source))])


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    for _, run in groupby(lines, key=lambda line: bool(line.strip())):
        while chunk := list(islice(run, _HEAD_LINES)):
            yield from map("".join, paragraphs(chunk, wrapped=True))
