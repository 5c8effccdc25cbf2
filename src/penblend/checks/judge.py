"""The judge of the default recipes: the exact guards, and then the verifier."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from rapidfuzz.distance import OSA

from penblend.checks.guards import Guards, exact_changes
from penblend.checks.models import CheckingModels
from penblend.checks.verifier import Case, Opinion
from penblend.protocols import Assessment, CandidateSet
from penblend.text.faults import Fault, Kind
from penblend.text.languages import CHECKED_LANGUAGES, language_of
from penblend.text.metrics.words import word_parts
from penblend.text.names import capitalised, has_term, name_words
from penblend.text.numbers import adds_a_currency

# Chances, which judges/README.md sets on dev marks
FAITHFUL = 0.7  # above which a rewrite needs no reading
_UNFAITHFUL = 0.03  # below which it is refused
_STYLED = 0.6
_ALREADY_STYLED = 0.7  # of a source, which is then left, and not listed for reading

PROOFREAD = "correct English, changing nothing else"

_NEVER_SHOWN = Kind.COMMENTARY, Kind.ANSWERED  # these are no rewrites, so nobody could mend them
_EXACT = {"language": Kind.LANGUAGE, "markup": Kind.MARKUP}
# The verifier's faults that a style's examples may show to be no faults
_ALLOWED = {"claim": Kind.CHANGED, "addition": Kind.ADDED, "omission": Kind.LOST}


class StyleScale(NamedTuple):
    """A judge of style by the user's examples, on which their own score about 1."""

    scores: Callable[[Sequence[str], Sequence[str]], list[float]]  # of sources and their rewrites
    least: float  # below which a rewrite lacks the style
    already: Callable[[Sequence[str]], Collection[str]] | None = None  # the texts that have it


@dataclass(frozen=True)
class VerifyingJudge(Guards):
    """A candidate's score is the chance that it keeps the content, times that of its style."""

    models: CheckingModels = field(kw_only=True)
    style: str = ""  # in words, from which the verifier knows what may change
    is_described: bool = False  # those words are all there is of it, so the verifier judges it too
    scale: StyleScale | None = None
    unwanted: Collection[str] = ()  # words that the style's pairs nearly always take out

    def prepare(self, texts: Iterable[str]) -> None:
        """Download the models that these texts will need."""
        self.models.prepare(texts)

    def screen(self, sources: Sequence[str]) -> list[Fault | None]:
        """Hold back each source that has the style, or that is only a name or a quotation."""
        already = self.scale.already(sources) if self.scale and self.scale.already else ()
        faults = dict.fromkeys(already, Fault(Kind.ALREADY_THERE))
        for source in sources:
            if self.protected.is_quotation(source) or self._is_a_name(source):
                faults[source] = Fault(Kind.NOTHING_TO_CHANGE)
        return list(map(faults.get, sources))

    def fault(self, source: str, text: str) -> Fault | None:
        """Let a copy through to the verifier, if that can tell whether it needed no change."""
        if text == source and self.is_described:
            return None
        if adds_a_currency(source, text) and "number" not in self.allowed:
            return Fault(Kind.CURRENCY)
        exact = (Fault(_EXACT[kind]) for kind in self._changes(source, text) if kind in _EXACT)
        return super().fault(source, text) or next(exact, None)

    def _is_a_name(self, source: str) -> bool:
        if not (words := name_words(source)):
            return False
        names = self.models.names(source)
        return names is None or names.issuperset(words)

    def _lost(self, source: str, text: str) -> list[str]:
        """Find names by a model where there is one, since a capital may only start a sentence."""
        if lost := self.protected.lost_terms(source, text):
            return lost
        bare = text.replace("'", "").replace("’", "")  # for a name that is mended, as to "Joe's"
        missing = (w for w in capitalised(source) if not (has_term(text, w) or has_term(bare, w)))
        if not (suspects := list(filter(self.protected.holds, missing))):
            return []
        if (names := self.models.names(source)) is None:
            return self.protected.lost_names(source, text)
        return [word for word in suspects if word in names and not self._is_mended(word, text)]

    def _is_mended(self, word: str, text: str) -> bool:
        """Say whether a word that looks like a name was a typo, since its like is no name."""
        alike = {new for new in re.findall(r"\w+", text) if OSA.distance(word, new) == 1}
        return any(map(str.istitle, alike)) and alike.isdisjoint(self.models.names(text) or ())

    def _changes(self, source: str, text: str) -> list[str]:
        kinds = exact_changes(source, text, self.models.language)
        return [kind for kind in kinds if kind not in self.allowed]

    def _judged(self, sets: Sequence[CandidateSet]) -> list[dict[str, Assessment]]:
        cases = [Case(self.style, source, text) for source, logprobs in sets for text in logprobs]
        if not cases:
            return [{} for _ in sets]
        opinions = self.models.verify(cases, [_ALLOWED[k] for k in _ALLOWED if k in self.allowed])
        if self.scale:
            styled = self.scale.scores([c.source for c in cases], [c.rewrite for c in cases])
        else:
            styled = [opinion.styled if self.is_described else 1 for opinion in opinions]
        assessments = map(self._assessment, cases, opinions, styled)
        return [{text: next(assessments) for text in logprobs} for _, logprobs in sets]

    def _assessment(self, case: Case, opinion: Opinion, styled: float) -> Assessment:
        _, source, text = case
        score = opinion.faithful * (1 + min(max(styled, 0), 1)) / 2
        if text == source:
            return Assessment(
                0, Fault(Kind.ALREADY_THERE if styled >= _ALREADY_STYLED else Kind.NO_CHANGE)
            )
        if language_of(source, self.models.language) not in CHECKED_LANGUAGES:
            return Assessment(score, None, Fault(Kind.UNCHECKED))
        if opinion.faithful < FAITHFUL:
            is_refused = opinion.faithful < _UNFAITHFUL or opinion.fault in _NEVER_SHOWN
            fault = Fault(opinion.fault)
            return Assessment(score, fault) if is_refused else Assessment(score, None, fault)
        return Assessment(score, None, self._concern(source, text, styled))

    def _concern(self, source: str, text: str, styled: float) -> Fault | None:
        """Find any reason to read a rewrite that the verifier takes for faithful."""
        changes = self._changes(source, text)
        if "number" in changes:
            return Fault(Kind.OTHER_NUMBER)
        if left := [word for word in word_parts(text) if word in self.unwanted]:
            return Fault(Kind.STILL_HAS, left[0])
        lacks_style = styled < (self.scale.least if self.scale else _STYLED) or (
            "punctuation" in changes and not self.is_described
        )
        return Fault(Kind.NOT_IN_STYLE) if lacks_style else None


@dataclass(frozen=True)
class ProofreadingJudge(VerifyingJudge):
    """A copy is a correct text, and a mended one needs only to keep its meaning."""

    style: str = PROOFREAD

    def fault(self, source: str, text: str) -> Fault | None:
        return Fault(Kind.CORRECT) if text == source else super().fault(source, text)

    def _is_a_name(self, source: str) -> bool:
        return False  # since a misspelled heading looks like one

    def _changes(self, source: str, text: str) -> list[str]:
        return [kind for kind in super()._changes(source, text) if kind != "punctuation"]
