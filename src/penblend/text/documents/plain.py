"""Plain text, streamed: a passage a line, or a paragraph if it is hard-wrapped prose or mail."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise

from penblend.text.documents.mail_bodies import OWN, Role, pasted_roles
from penblend.text.documents.passages import Passage, passages_of, prose
from penblend.text.wrapping import is_wrapped, paragraphs

_HEAD_LINES = 200
_MAIL_LINES = 400  # a longer text is a mail only if these have its headers or an earlier mail
_NARROWEST_WRAP, _WIDEST_WRAP = 65, 80  # at which mail programs break lines
LIST_MARKER = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])[ \t]+")


def pasted_passages(lines: Iterator[str], wrapped: bool | None) -> Iterator[Passage]:
    """Yield the passages of plain text, or if it is a mail, of only the sender's new words."""
    head = list(islice(lines, _MAIL_LINES + 1))
    roles = pasted_roles(head)
    if roles and len(head) > _MAIL_LINES:
        is_mail = not {Role.HEADER, Role.QUOTED}.isdisjoint(roles)
        roles = pasted_roles(head := [*head, *lines]) if is_mail else None
    yield from mail_passages(head, roles) if roles else plain_passages(chain(head, lines), wrapped)


def mail_passages(lines: Sequence[str], roles: Sequence[Role]) -> Iterator[Passage]:
    """Yield passages that spell a mail, and that have prose only where it is the sender's."""
    for role, group in groupby(zip(lines, roles, strict=True), key=lambda item: item[1]):
        run = [line for line, _ in group]
        if role in OWN:
            yield from plain_passages(_unwrapped(run), wrapped=False)
        else:
            yield Passage("".join(run), skipped=[role.value])


def plain_passages(lines: Iterator[str], wrapped: bool | None) -> Iterator[Passage]:
    """Yield a passage for each line or wrapped paragraph. The lines have their endings."""
    head = list(islice(lines, _HEAD_LINES if wrapped is None else 0))
    lines = chain(head, lines)
    if wrapped is None:
        wrapped = is_wrapped([line.rstrip() for line in head])
    for source in _paragraphs(lines) if wrapped else lines:
        start = int(source.startswith("\ufeff"))
        yield from passages_of(source, [prose(source, start, len(source))])


def _unwrapped(lines: Sequence[str]) -> Iterator[str]:
    """Join each line of a mail to the one before, if its first word would not have fitted there."""
    joined = [lines[0]]
    for line, after in pairwise(lines):
        width, word = len(line.rstrip()), next(iter(after.split()), "")
        is_full = width <= _WIDEST_WRAP and width + 1 + len(word) > _NARROWEST_WRAP
        if not (width and word and is_full) or LIST_MARKER.match(after):
            yield "".join(joined)
            joined = []
        joined.append(after)
    yield "".join(joined)


def _paragraphs(lines: Iterable[str]) -> Iterator[str]:
    for _, run in groupby(lines, key=lambda line: bool(line.strip())):
        while chunk := list(islice(run, _HEAD_LINES)):
            yield from map("".join, paragraphs(chunk, wrapped=True))
