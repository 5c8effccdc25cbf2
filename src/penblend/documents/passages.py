"""A stretch of a document: its prose, and everything else to leave exactly as it is."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from penblend.text.runs import BREAK, LINE_BREAK, Run, shared_out

SPOILED = "the rewrite would break the document's markup or encoding"

_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n|\r|\n)")


class Placed(NamedTuple):
    """A run, and the characters of the source that spell it."""

    start: int
    end: int
    run: Run


@dataclass(frozen=True)
class Passage:
    """Rewritten as one text. `markup` matches what the format would not read as prose."""

    source: str
    runs: Sequence[Placed] = ()
    markup: re.Pattern[str] | None = None

    @property
    def text(self) -> str:
        return "".join(placed.run.text for placed in self.runs)

    def respelled(self, rewritten: str) -> str | None:
        """The source with this text, or None if that would add, empty or alter any markup."""
        if (texts := shared_out([placed.run for placed in self.runs], rewritten)) is None:
            return None
        parts, position = [], 0
        for (start, end, run), text in zip(self.runs, texts, strict=True):
            if text != run.text:
                if self._spoils(self.source[start:end], text):
                    return None
                parts += [self.source[position:start], text]
                position = end
        return "".join([*parts, self.source[position:]])

    def parts(self, spans: Iterable[tuple[int, int]]) -> Iterator["Passage"]:
        """A passage for each of these spans of `text`. Together they spell the source."""
        return passages_of(self.source, (self._within(*span) for span in spans), self.markup)

    def _within(self, first: int, last: int) -> Iterator[Placed]:
        """A run that cannot be cut goes with the span where it starts."""
        offset = 0
        for start, end, run in self.runs:
            low, high = max(first - offset, 0), min(last - offset, len(run.text))
            if low < high and run.kind == "prose" and self.source[start:end] == run.text:
                yield Placed(start + low, start + high, Run(run.text[low:high]))
            elif first <= offset < last:
                yield Placed(start, end, run)
            offset += len(run.text)

    def _spoils(self, old: str, new: str) -> bool:
        if self.markup is None:
            return False
        emptied = not new.strip() and old[:1] not in "&\\" and bool(old.strip())
        return emptied or len(self.markup.findall(new)) > len(self.markup.findall(old))


def prose(source: str, start: int, end: int) -> Iterator[Placed]:
    """These characters as runs, with a break for each line's end."""
    for number, part in enumerate(LINE_BREAK.split(source[start:end])):
        if part:
            yield Placed(start, start := start + len(part), BREAK if number % 2 else Run(part))


def passages_of(
    source: str, groups: Iterable[Iterable[Placed]], markup: re.Pattern[str] | None = None
) -> Iterator[Passage]:
    """They spell the whole source, with a passage for each group that has any text."""
    position = 0
    for runs in filter(None, map(_trimmed, groups)):
        first = position
        rest = _REST_OF_LINE.match(source, runs[-1].end)
        position = rest.end() if rest else runs[-1].end
        shifted = [Placed(start - first, end - first, run) for start, end, run in runs]
        yield Passage(source[first:position], shifted, markup)
    if source[position:]:
        yield Passage(source[position:])


def _trimmed(group: Iterable[Placed]) -> list[Placed]:
    """With no white space at either end, or beside a break."""
    runs: list[Placed] = []
    for start, end, run in [*group, Placed(0, 0, BREAK)]:
        while run.kind == "break" and runs and runs[-1].run.text[-1].isspace():
            first, last, (text, kind) = runs.pop()
            if bare := text.rstrip():
                runs.append(Placed(first, last - len(text) + len(bare), Run(bare, kind)))
        if not runs or runs[-1].run.kind == "break":
            bare = run.text.lstrip()
            start, run = start + len(run.text) - len(bare), Run(bare, run.kind)
        if run.text:
            runs.append(Placed(start, end, run))
    return runs[:-1]
