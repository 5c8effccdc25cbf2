"""The check of meaning, and the ranker of the candidates that pass it."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import torch
from rapidfuzz.distance import Levenshtein

from penblend.checks.meaning import REASONS, changes
from penblend.checks.models import CONTRADICTION, ENTAILMENT, RankerModels
from penblend.checks.probe import StyleProbe
from penblend.protocols import Request
from penblend.storage.config import ModelConfig, RankerWeights
from penblend.text.faults import Fault, Kind
from penblend.text.languages import CHECKED_LANGUAGES, ENGLISH, language_of
from penblend.text.metrics.words import bare_words, word_parts
from penblend.text.names import has_term
from penblend.text.protected import Protected

# benchmarks/ranker.py fits both: for a ranker that has its pretrained models, and for one without.
BY_MODELS = RankerWeights(
    constant=-2.04,
    likelihood=0.1,
    kept=0.66,
    added=0.39,
    stretch=0.14,
    style=0.42,
    gain=0.88,
    likeness=0.47,
    entailed=1.23,
    contradicted=0.03,
)
BY_WORDS = RankerWeights(constant=-0.36, likelihood=0.27, kept=0.39, added=0.12, stretch=-0.64)
_OWN_ORDER = RankerWeights(likelihood=1)

_STEM_LETTERS = 4  # by which words are compared; a shorter word carries little content
_LEAST_LOGPROB = -8  # behind the best candidate, beyond which it makes no difference
_LEAST_GAIN = 0.05  # in the probe's score, below which gains are not compared
_LEAST_STYLE = 0.5  # of the probe's score, below which another candidate is sought
_DOUBTFUL = 0.4  # a probability of entailment
_EDITS_A_WORD = 2  # for an unwanted word, and for one that must agree with it
_LEAST_ENTAILMENT = 0.05
_UNLIKE = 0.4  # a cosine, below which a text that is not entailed is about something else


class CandidateSet(NamedTuple):
    source: str
    logprobs: Mapping[str, float]  # of each candidate


class Assessment(NamedTuple):
    """A fault rules a candidate out. A doubt lets it stand, unless a better one can be found."""

    score: float
    fault: Fault | None = None
    doubt: Fault | None = None


@dataclass(frozen=True)
class Ranker:
    """It serves one request. With no pretrained models, it goes by the words alone."""

    weights: RankerWeights
    free: Collection[str]  # the kinds of change in meaning that the style itself makes
    models: RankerModels | None = None
    probe: StyleProbe | None = None
    styles: Sequence[float] = ()  # the wanted weight of each of the probe's styles
    protected: Protected | None = None
    unwanted: Collection[str] = ()  # words that the style's pairs nearly always take out

    def assess(self, sets: Sequence[CandidateSet]) -> list[dict[str, Assessment]]:
        """Check each candidate, and score it by the estimated chance that it is usable."""
        names = self._names([(source, text) for source, own in sets for text in own])
        return [
            {text: self._assessment(source, text, own[text], names) for text in own}
            for (source, _), own in zip(sets, self.measure(sets), strict=True)
        ]

    def measure(self, sets: Sequence[CandidateSet]) -> list[dict[str, dict[str, float]]]:
        """Take each candidate's measures, which the fields of `RankerWeights` weigh."""
        found = [{t: word_measures(source, t, own) for t in own} for source, own in sets]
        pairs = [(source, text) for source, own in sets for text in own]
        if self.models is None or not pairs:
            return found
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        encoded = self.models.encoder(texts)
        vectors = dict(zip(texts, encoded, strict=True))
        relations = dict(zip(pairs, self.models.relations(pairs), strict=True))
        for (source, _), own in zip(sets, found, strict=True):
            for text, measures in own.items():
                relation, reverses = relations[source, text], "claim" in self.free
                measures["likeness"] = float(vectors[source] @ vectors[text])
                measures["entailed"] = 0 if reverses else relation.entailed
                measures["contradicted"] = relation.contradicted if reverses else 0
                measures["follows"], measures["covers"] = relation.follows, relation.covers
                measures["opposed"], measures["conflict"] = relation.opposed, relation.conflict
        if self.probe:
            scores = self.probe(texts, encoded)[:, : len(self.styles)] @ torch.tensor(self.styles)
            style = dict(zip(texts, scores.tolist(), strict=True))
            for (source, _), own in zip(sets, found, strict=True):
                best_gain = max([_LEAST_GAIN, *(style[text] - style[source] for text in own)])
                for text, measures in own.items():
                    measures["style"] = min(max(style[text], 0), 1)
                    measures["gain"] = max((style[text] - style[source]) / best_gain, -1)
        return found

    def _names(self, pairs: Sequence[tuple[str, str]]) -> dict[str, list[str]]:
        """Finding names is slow, so it skips each text in which none could be lost or new."""
        if self.models is None:
            return {}
        losing = [old for old, new in pairs if _has_other_words(old, new) and not old.islower()]
        adding = {new for old, new in pairs if _has_other_words(new, old)}
        nameless: dict[str, list[str]] = {new: [] for _, new in pairs if new not in adding}
        return nameless | self.models.names([*losing, *adding])

    def _assessment(
        self, source: str, text: str, measures: Mapping[str, float], names: Mapping[str, list[str]]
    ) -> Assessment:
        odds = sum(weight * measures.get(name, 0) for name, weight in self.weights)
        kinds = changes(source, text, self.free, self._language, names.get(text))
        if self._checks_claims:
            kinds, is_doubted = self._weighed(kinds, measures)
        else:
            is_doubted = False
        fault = self._lost_name(text, names.get(source, [])) or (
            Fault(REASONS[kinds[0]]) if kinds else None
        )
        is_doubted = is_doubted and not self._is_usual_edit(source, text)
        doubt = self._doubt(source, text, measures) or (
            Fault(Kind.MAY_DIFFER) if is_doubted else None
        )
        return Assessment(1 / (1 + math.exp(-odds)), fault, doubt)

    def _weighed(self, kinds: list[str], measures: Mapping[str, float]) -> tuple[list[str], bool]:
        """Give the changes that stand in the light of entailment, and whether a doubt remains."""
        directions = {"addition": measures["follows"], "omission": measures["covers"]}
        kept = [chance for kind, chance in directions.items() if kind not in self.free]
        kept = kept or [max(directions.values())]
        if min(kept) >= ENTAILMENT:
            return [kind for kind in kinds if kind not in ("negation", "person")], False
        is_unrelated = measures["entailed"] < _LEAST_ENTAILMENT and measures["likeness"] < _UNLIKE
        if measures["opposed"] > CONTRADICTION or is_unrelated:
            return [*kinds, "claim"], True
        if "negation" in kinds and measures["conflict"] < ENTAILMENT:  # as in "no worries"
            return [kind for kind in kinds if kind != "negation"], True
        return kinds, fmean(kept) < _DOUBTFUL

    def _is_usual_edit(self, source: str, text: str) -> bool:
        """Say whether little changed but the unwanted words. Entailment takes du for a claim."""
        old, new = word_parts(source), word_parts(text)
        unwanted = sum(word in self.unwanted for word in old)
        return bool(unwanted) and Levenshtein.distance(old, new) <= _EDITS_A_WORD * unwanted

    def _lost_name(self, text: str, names: Sequence[str]) -> Fault | None:
        """A word in lower case does not count, since the model takes slang for a name."""
        held = (n for n in names if self.protected and self.protected.holds(n) and not n.islower())
        return next(
            (Fault(Kind.LOST_TERM, name) for name in held if not _mentions(text, name)), None
        )

    def _doubt(self, source: str, text: str, measures: Mapping[str, float]) -> Fault | None:
        if left := [word for word in word_parts(text) if word in self.unwanted]:
            return Fault(Kind.STILL_HAS, left[0])
        if self._checks_claims:
            if language_of(source, self._language) not in CHECKED_LANGUAGES:
                return Fault(Kind.UNCHECKED)
            return Fault(Kind.NO_QUESTION) if "?" in source and "?" not in text else None
        return Fault(Kind.NOT_IN_STYLE) if self.probe and measures["style"] < _LEAST_STYLE else None

    @property
    def _checks_claims(self) -> bool:
        return self.models is not None and "claim" not in self.free

    @property
    def _language(self) -> str:
        known = self.models or self.protected
        return known.language if known else ENGLISH


def _has_other_words(text: str, other: str) -> bool:
    return not set(bare_words(text)).issubset(bare_words(other))


def _mentions(text: str, name: str) -> bool:
    """Say whether a text has a name, though it may have mended an apostrophe, as in "Joe's"."""
    return has_term(text, name) or has_term(text.replace("'", "").replace("’", ""), name)


def word_measures(source: str, text: str, logprobs: Mapping[str, float]) -> dict[str, float]:
    """Measure a candidate with no model. `logprobs` are those of all the source's candidates."""
    old, new = bare_words(source), bare_words(text)
    had, has = (
        {word[:_STEM_LETTERS] for word in side if len(word) >= _STEM_LETTERS} for side in (old, new)
    )
    return {
        "constant": 1,
        "likelihood": max(logprobs[text] - max(logprobs.values()), _LEAST_LOGPROB),
        "kept": 1 - len(had - has) / (len(had) + 1),
        "added": len(has - had) / (len(has) + 1),
        "stretch": abs(math.log((len(new) + 1) / (len(old) + 1))),
    }


def word_ranker(config: ModelConfig, request: Request) -> Ranker | None:
    """Make the ranker that needs no model. A mapping, and a model saved with none, have none."""
    if config.ranker is None or request.mapping:
        return None
    # The ranker's measures know nothing of what the controls ask for.
    weights = _OWN_ORDER if request.target.attributes else config.ranker
    return Ranker(weights, config.free, protected=request.protected)
