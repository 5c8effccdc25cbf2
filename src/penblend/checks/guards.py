"""Exact guards: faults that rule a rewrite out, and take no judgement to see."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from penblend.protocols import Assessment, CandidateSet
from penblend.text.faults import Fault, Kind
from penblend.text.languages import ENGLISH, language_of
from penblend.text.metrics.loops import loops
from penblend.text.metrics.words import words
from penblend.text.numbers import lacks_a_number
from penblend.text.protected import MARKUP, TAG, Protected

_LENGTH_TOLERANCE = 0.25  # of the source's words
_SPARE_CHARACTERS = 80  # beyond twice the source's length, since a curt text may grow a lot
_ADDED_CHARACTERS = 120  # more again, in a style that adds a greeting and a sign-off


@dataclass(frozen=True)
class Guards:
    """The plainest judge, which keeps a proposer's order. Others add to its `_judged`."""

    protected: Protected
    allowed: Collection[str] = ()  # the kinds of change in meaning that the style itself makes

    def prepare(self, texts: Iterable[str]) -> None:
        """Download nothing."""

    def screen(self, sources: Sequence[str]) -> list[Fault | None]:
        """Let every source be rewritten."""
        return [None] * len(sources)

    def assess(self, sets: Sequence[CandidateSet]) -> list[dict[str, Assessment]]:
        """Judge each candidate that the guards let through."""
        found = [
            {text: Assessment(logprobs[text], self.fault(source, text)) for text in logprobs}
            for source, logprobs in sets
        ]
        passed = [
            CandidateSet(source, {text: a.score for text, a in guarded.items() if not a.fault})
            for (source, _), guarded in zip(sets, found, strict=True)
        ]
        return [first | later for first, later in zip(found, self._judged(passed), strict=True)]

    def fault(self, source: str, text: str) -> Fault | None:
        """Name what rules a candidate out, if anything does."""
        if text == source:
            return Fault(Kind.NO_CHANGE)
        if lost := self._lost(source, text):
            return Fault(Kind.LOST_TERM, lost[0])
        spare = _SPARE_CHARACTERS + _ADDED_CHARACTERS * ("addition" in self.allowed)
        if (
            not any(map(str.isalpha, text))
            or len(text) > 2 * len(source) + spare
            or text.count("\ufffd") > source.count("\ufffd")
            or (loops(text) and not loops(source))
        ):
            return Fault(Kind.GARBLED)
        return None

    def _lost(self, source: str, text: str) -> list[str]:
        return self.protected.lost(source, text)

    def _judged(self, sets: Sequence[CandidateSet]) -> list[dict[str, Assessment]]:
        return [{} for _ in sets]


def exact_changes(source: str, text: str, language: str = ENGLISH) -> list[str]:
    """List the kinds of change that can be seen for certain, though a style may allow them."""
    old, new, language = source.casefold(), text.casefold(), language_of(source, language)
    found = {
        "punctuation": re.findall(r"[^\W_]", old) == re.findall(r"[^\W_]", new),
        "language": language_of(text, language) != language,
        "markup": not {*MARKUP.findall(new)} <= {*MARKUP.findall(old)}
        or TAG.findall(old) != TAG.findall(new),
        "number": lacks_a_number(text, source) or lacks_a_number(source, text)
        if language == ENGLISH
        else {*re.findall(r"\d+", old)} != {*re.findall(r"\d+", new)},
    }
    return [kind for kind, holds in found.items() if holds]


def misses_length(source: str, candidate: str, ratio: float) -> bool:
    """Say whether the candidate is far from that ratio of the source's words."""
    size = len(words(source))
    return abs(len(words(candidate)) - ratio * size) > _LENGTH_TOLERANCE * size
