"""The check of meaning and the ranker, as far as they go with no pretrained model."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from penblend.config import ModelConfig, RankerWeights
from penblend.corpus.corpus import Corpus
from penblend.engines.judging.config import BY_WORDS
from penblend.engines.protocols import IsSound, Request, Rewriter, Verdict
from penblend.metrics.words import bare_words
from penblend.text.meaning import REASONS, changes, changes_of_pairs, changes_of_styles

_LONG_WORD, _STEM = 4, 4  # letters
_MOST_NATS = 8
_COUNTED = 2000  # sentences of a style


class Measured(NamedTuple):
    measures: dict[str, float]  # by the names of `RankerWeights`
    fault: str  # a key of `REASONS`, if any


def word_measures(source: str, text: str, nats: Mapping[str, float]) -> dict[str, float]:
    """`nats` are the engine's own scores of all the candidates."""
    old, new = bare_words(source), bare_words(text)
    had, has = ({word[:_STEM] for word in side if len(word) >= _LONG_WORD} for side in (old, new))
    return {
        "constant": 1,
        "likelihood": max(nats[text] - max(nats.values()), -_MOST_NATS),
        "kept": 1 - len(had - has) / (len(had) + 1),
        "added": len(has - had) / (len(has) + 1),
        "stretch": abs(math.log((len(new) + 1) / (len(old) + 1))),
    }


def verdict(candidates: Mapping[str, Measured], weights: RankerWeights) -> Verdict:
    """A score is the chance, as the weights have it, that the rewrite is usable."""
    odds = {
        text: sum(getattr(weights, name) * value for name, value in measures.items())
        for text, (measures, fault) in candidates.items()
        if not fault
    }
    scores = {t: 1 / (1 + math.exp(-odds[t])) for t in sorted(odds, key=lambda t: -odds[t])}
    faults = (REASONS[fault] for _, fault in candidates.values() if not scores)
    return Verdict(scores, next(faults, ""))


def judging_fields(corpus: Corpus) -> dict[str, Any]:
    """What a config needs for `judged_by_words`."""
    samples = [own[:: len(own) // _COUNTED + 1] for own in corpus.texts.values()]
    free = changes_of_pairs(*samples) if corpus.paired else changes_of_styles(samples)
    return {"ranker": BY_WORDS, "free": tuple(sorted(free))}


def judged_by_words(rewriter: Rewriter, config: ModelConfig, request: Request) -> Rewriter:
    """A model that was saved with no ranker, and a mapping, keep their own ranking."""
    if config.ranker is None or request.mapping:
        return rewriter
    # These measures know nothing of what the controls ask for.
    weights = _OWN_ORDER if request.target.attributes else config.ranker
    return _JudgedByWords(rewriter, weights, config.free)


_OWN_ORDER = RankerWeights(likelihood=1)


class _JudgedByWords:
    def __init__(self, rewriter: Rewriter, weights: RankerWeights, free: Collection[str]) -> None:
        self._rewriter, self._weights, self._free = rewriter, weights, free
        self.propose = rewriter.propose

    def ranked(
        self, sources: Sequence[str], candidates: Sequence[Sequence[str]], is_sound: IsSound
    ) -> list[Verdict]:
        rejected: dict[str, dict[str, Measured]] = {source: {} for source in sources}

        def keeps_meaning(source: str, text: str) -> bool:
            if not is_sound(source, text):
                return False
            if faults := changes(source, text, self._free):
                rejected[source][text] = Measured({}, faults[0])
            return not faults

        verdicts, ranked = [], self._rewriter.ranked(sources, candidates, keeps_meaning)
        for source, (nats, _) in zip(sources, ranked, strict=True):
            sound = {text: Measured(word_measures(source, text, nats), "") for text in nats}
            verdicts.append(verdict(sound or rejected[source], self._weights))
        return verdicts
