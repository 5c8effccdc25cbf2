"""From a document's rewritten passages to its lines, each with its status and its reason."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from penblend.rewriting.results import NEEDS_NO_CHANGE, Choice, Rewrite, Scored, result_of
from penblend.text.documents.passages import Passage
from penblend.text.faults import Fault, Kind

LINE_END = re.compile(r"(\r\n|\r|\n)")


@dataclass
class Line:
    """A line of the input, in parts: one for each passage that lies on it."""

    parts: list[tuple[str, list[Choice]]] = field(default_factory=list)  # each, and its rewrites
    faults: list[Fault | None] = field(default_factory=list)  # of the parts that have prose
    ending: str = ""

    @cached_property
    def source(self) -> str:
        return "".join(old for old, _ in self.parts)

    @cached_property
    def text(self) -> str:
        return self._choice(0).text

    @property
    def fault(self) -> Fault | None:
        """Say why the line needs reading, if it does."""
        faults = list(filter(None, self.faults))
        unfinished = [fault for fault in faults if fault.kind not in NEEDS_NO_CHANGE]
        return next(iter(unfinished or (faults if self.text == self.source else [])), None)

    def result(self, hidden: str) -> Rewrite:
        """Make the line's result, less any byte-order mark and any `hidden` character."""

        def shown(text: str) -> str:
            return text.replace(hidden, "").removeprefix("\ufeff")

        source, fault = shown(self.source), self.fault
        if not fault and shown(self.text) == source:
            fault = Fault(Kind.CHANGED_ELSEWHERE if self.faults else Kind.NO_WORDS)
        choices = map(self._choice, range(max(len(new) for _, new in self.parts)))
        return result_of(source, [Choice(shown(text), score) for text, score in choices], fault)

    def _choice(self, rank: int) -> Choice:
        """Join each part's rewrite of this rank, or else its last. The last part's score stands."""
        texts, score = [], 0.0
        for old, choices in self.parts:
            choice = choices[min(rank, len(choices) - 1)] if choices else Choice(old, score)
            texts.append(choice.text)
            score = choice.score if old else score
        return Choice("".join(texts), score)


def lines_of(rewritten: Iterable[tuple[Passage, Scored]], encoding: str) -> Iterator[Line]:
    """Cut each passage and its rewrites into lines together, since they share line ends."""
    line = Line()
    for passage, verdict in rewritten:
        choices, fault = respelled(passage, verdict, encoding)
        cut = [(LINE_END.split(text), score) for text, score in choices]
        with_prose = lines_with_prose(passage)
        for place, old in enumerate(LINE_END.split(passage.source)):  # text, end, text, ...
            if place % 2:
                line.ending = old
                yield line
                line = Line()
                continue
            line.parts.append((old, new := [Choice(texts[place], score) for texts, score in cut]))
            if place // 2 in with_prose or (new and new[0].text != old):  # as a repeated caption is
                line.faults.append(fault)
    if line.source:
        yield line


def respelled(
    passage: Passage, verdict: Scored, encoding: str
) -> tuple[list[Choice], Fault | None]:
    """Put each rewrite into the passage's source, but for those that its format cannot hold."""
    scores, fault = verdict
    choices = [
        Choice(new, score)
        for text, score in scores.items()
        if (new := passage.respelled(text)) is not None
        and new.encode(encoding, "replace").decode(encoding) == new
    ]
    return choices, Fault(Kind.SPOILED) if scores and not choices else fault


def lines_with_prose(passage: Passage) -> set[int]:
    """Find the lines, counted from 0, that are not merely the markup around a passage's prose."""
    starts = [match.end() for match in LINE_END.finditer(passage.source)]
    return {bisect(starts, start) for start, _, run in passage.runs if run.text.strip()}
