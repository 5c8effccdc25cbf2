"""From a document's rewritten passages to its lines, each with a status and reason of its own."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from penblend.rewriting.results import Choice, Rewrite, result_of
from penblend.text.documents.passages import Passage
from penblend.text.faults import Kind

_LINE_END = re.compile(r"(\r\n|\r|\n)")


class Respelled(NamedTuple):
    """A passage, its source as each rewrite spells it, and any reason for doubt or for none."""

    passage: Passage
    choices: list[Choice]
    reason: str = ""


def respelled(passage: Passage, result: Rewrite, encoding: str) -> Respelled:
    """Put a result's choices into the passage, but for those that its format cannot hold."""
    choices = [
        Choice(new, score)
        for text, score in result.choices
        if (new := passage.respelled(text)) is not None
        and new.encode(encoding, "replace").decode(encoding) == new
    ]
    return Respelled(
        passage, choices, Kind.SPOILED.value if result.choices and not choices else result.reason
    )


@dataclass
class Line:
    """A line of the input, and what each choice makes of it."""

    texts: list[str]  # one for each choice, or the last of them again
    scores: list[float]
    source: str = ""
    ending: str = ""
    has_prose: bool = False
    reasons: dict[str, None] = field(default_factory=dict)  # those of its prose, in order

    @property
    def is_changed(self) -> bool:
        return self.texts[0] != self.source

    @property
    def reason(self) -> str:
        """Say why the line needs reading, or give "" if it does not."""
        # A sentence that needed no change leaves nothing half done.
        faults = (
            reason
            for reason in self.reasons
            if reason not in (Kind.NO_WORDS.value, Kind.ALREADY_THERE.value)
        )
        return next(faults, "" if self.is_changed else next(iter(self.reasons), ""))

    def without(self, sign: str) -> "Line":
        """Copy the line, less every occurrence of a character."""
        texts = [text.replace(sign, "") for text in self.texts]
        return replace(self, source=self.source.replace(sign, ""), texts=texts)

    def result(self) -> Rewrite:
        """Make the line's result, which has a reason unless it is simply rewritten."""
        source, *texts = (text.removeprefix("\ufeff") for text in (self.source, *self.texts))
        reason = self.reason
        if not (reason or self.is_changed):
            reason = (Kind.CHANGED_ELSEWHERE if self.has_prose else Kind.NO_WORDS).value
        return result_of(source, texts[0], reason, map(Choice, texts, self.scores))


def lines_of(passages: Iterable[Respelled], n: int) -> Iterator[Line]:
    """Cut each source and its `n` rewrites into lines together, since they share line ends."""
    line = Line([""] * n, [0.0] * n)
    for passage, choices, reason in passages:
        padded = ([*choices, *choices[-1:] * n] or [Choice(passage.source, 0)] * n)[:n]
        cut = (_LINE_END.split(choice.text) for choice in padded)
        parts = zip(_LINE_END.split(passage.source), *cut, strict=True)  # text, end, text, ...
        with_prose = _lines_with_prose(passage)
        for place, (old, *new) in enumerate(parts):
            if place % 2:
                line.ending = old
                yield line
                line = Line([""] * n, [0.0] * n)
                continue
            line.source += old
            line.texts = [text + more for text, more in zip(line.texts, new, strict=True)]
            has_prose = place // 2 in with_prose or new[0] != old  # a repeated caption has no run
            line.has_prose |= has_prose
            if has_prose and reason:
                line.reasons[reason] = None
            if choices and old:
                line.scores = [choice.score for choice in padded]
    if line.source:
        yield line


def line_ends(passages: Iterable[Passage]) -> int:
    """Count the lines that end within these passages."""
    return sum(len(_LINE_END.findall(passage.source)) for passage in passages)


def _lines_with_prose(passage: Passage) -> set[int]:
    """Find the lines, counted from 0, that are not merely the markup around a passage's prose."""
    starts = [match.end() for match in _LINE_END.finditer(passage.source)]
    return {bisect(starts, start) for start, _, run in passage.runs if run.text.strip()}
