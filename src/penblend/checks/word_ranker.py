"""The judge of the engines that download nothing. It goes by a candidate's words alone."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from penblend.checks.guards import Guards
from penblend.checks.word_checks import KINDS, changes
from penblend.protocols import Assessment, CandidateSet, Request
from penblend.storage.config import ModelConfig, RankerWeights
from penblend.text.faults import Fault
from penblend.text.metrics.words import bare_words

# benchmarks/ranker.py fits these.
BY_WORDS = RankerWeights(constant=-0.36, likelihood=0.27, kept=0.39, added=0.12, stretch=-0.64)
_PROPOSERS_ORDER = RankerWeights(likelihood=1)

_STEM_LETTERS = 4  # by which words are compared; a shorter word carries little content
_LEAST_LOGPROB = -8  # behind the best candidate, beyond which it makes no difference


@dataclass(frozen=True)
class WordRanker(Guards):
    weights: RankerWeights = BY_WORDS

    def _judged(self, sets: Sequence[CandidateSet]) -> list[dict[str, Assessment]]:
        return [
            {text: self._assessment(source, text, logprobs) for text in logprobs}
            for source, logprobs in sets
        ]

    def _assessment(self, source: str, text: str, logprobs: Mapping[str, float]) -> Assessment:
        """Score a candidate by the estimated chance that it is usable."""
        measures = word_measures(source, text, logprobs)
        odds = sum(weight * measures[name] for name, weight in self.weights)
        kinds = changes(source, text, self.allowed, self.protected.language)
        return Assessment(1 / (1 + math.exp(-odds)), Fault(KINDS[kinds[0]]) if kinds else None)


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


def word_judge(config: ModelConfig, request: Request) -> Guards:
    """Make the judge that needs no model. A mapping, and a model with no ranker, get the guards."""
    assert request.protected
    if config.ranker is None or request.mapping:
        return Guards(request.protected)
    # The ranker's measures know nothing of what the controls ask for.
    weights = _PROPOSERS_ORDER if request.target.attributes else config.ranker
    return WordRanker(request.protected, config.free, weights)
