"""The check of meaning, and the ranker."""

import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.engines.judging.claims import Claims
from penblend.engines.judging.config import JudgingSettings, Weights
from penblend.engines.judging.probe import Probe, described, features
from penblend.engines.judging.unwanted import Unwanted
from penblend.engines.protocols import Verdict
from penblend.engines.sentence_encoder import SentenceEncoder
from penblend.metrics.words import words
from penblend.text.meaning import REASONS, changes, usual_changes

_CONTRADICTION, _LEAST_ENTAILMENT = 0.9, 0.005  # chances
_UNLIKE, _ONE_WAY = 0.6, 0.55  # a cosine and a chance, which together mean that much was lost
_LEAST_GAIN = 0.05
_LONG_WORD, _STEM = 4, 4  # letters
_MOST_NATS = 8


class Readers:
    """The pretrained models of a judge, each loaded when it is first needed."""

    def __init__(self, settings: JudgingSettings) -> None:
        self._settings = settings

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self._settings.encoder)

    @cached_property
    def claims(self) -> Claims:
        return Claims(self._settings.entailment)

    def style_changes(self, pairs: Sequence[tuple[str, str]]) -> tuple[str, ...]:
        """The kinds of change in meaning that these pairs make as a rule."""
        reversals = (self.claims(pairs)[:, 1] > _CONTRADICTION).tolist()
        found = (changes(*pair) + ["claim"] * r for pair, r in zip(pairs, reversals, strict=True))
        usual = usual_changes(found)
        return tuple(sorted(usual | ({"negation"} if "claim" in usual else set())))


class Field(NamedTuple):
    """One source's candidates."""

    source: str
    nats: Mapping[str, float]  # each one's log probability
    styles: Sequence[float]  # the weights wanted


class Measured(NamedTuple):
    measures: dict[str, float]  # by the names of `Weights`
    fault: str


class Judge:
    def __init__(
        self,
        readers: Readers,
        probe: Probe,
        weights: Weights,
        free: Collection[str],
        unwanted: Sequence[Unwanted] = (),
    ) -> None:
        """`free` holds the kinds of change in meaning that the style itself makes.

        `unwanted` is for each style, where there are pairs to learn it from.
        """
        self._unwanted = unwanted
        self.readers, self.probe, self.weights, self.free = readers, probe, weights, free

    def styles_of(self, texts: Sequence[str]) -> Tensor:
        """[texts, styles]"""
        return self.probe(described(self.readers.encoder, texts))

    def obstacles(self, source: str, styles: Sequence[float]) -> list[float]:
        """For each word, how much nearer the wanted style the source would be without it."""
        parts = source.split()
        if self._unwanted:
            return self._blemishes(parts, styles)
        without = [" ".join(parts[:place] + parts[place + 1 :]) for place in range(len(parts))]
        scores = self.styles_of([source, *without])[:, : len(styles)] @ torch.tensor(styles)
        return (scores[1:] - scores[0]).tolist()

    def verdicts(self, fields: Sequence[Field]) -> list[Verdict]:
        """A score is the chance, as the weights have it, that the rewrite is usable."""
        weights, verdicts = self.weights.model_dump(), []
        for own in self.measured(fields):
            odds = {
                text: sum(weights[name] * value for name, value in measures.items())
                for text, (measures, fault) in own.items()
                if not fault
            }
            scores = {t: 1 / (1 + math.exp(-odds[t])) for t in sorted(odds, key=lambda t: -odds[t])}
            faults = (REASONS[fault] for _, fault in own.values() if not scores)
            verdicts.append(Verdict(scores, next(faults, "")))
        return verdicts

    def measured(self, fields: Sequence[Field]) -> list[dict[str, Measured]]:
        pairs = [(field.source, text) for field in fields for text in field.nats]
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        encoded = self.readers.encoder(texts)
        vectors = dict(zip(texts, encoded, strict=True))
        styles = dict(zip(texts, self.probe(features(texts, encoded)), strict=True))
        relations, found = dict(zip(pairs, self._relations(pairs), strict=True)), []
        for source, nats, wanted in fields:
            reached = {
                text: float(styles[text][: len(wanted)] @ torch.tensor(wanted))
                for text in [source, *nats] * bool(nats)
            }
            if self._unwanted:
                blemishes = zip(reached, self._blemishes([*reached], wanted), strict=True)
                reached = {text: (reached[text] + 1 - own) / 2 for text, own in blemishes}
            gains = {text: reached[text] - reached[source] for text in nats}
            own = {}
            for text in nats:
                entailed, contradicted, spoiled = relations[source, text]
                measures = {
                    "constant": 1,
                    "likelihood": max(nats[text] - max(nats.values()), -_MOST_NATS),
                    "style": min(max(reached[text], 0), 1),
                    "gain": max(gains[text] / max(*gains.values(), _LEAST_GAIN), -1),
                    "likeness": float(vectors[source] @ vectors[text]),
                    "entailed": entailed,
                    "contradicted": contradicted,
                    **_overlap(source, text),
                }
                spoiled |= measures["likeness"] < _UNLIKE and entailed < _ONE_WAY
                faults = [*changes(source, text), *["claim"] * spoiled]
                own[text] = Measured(measures, next((f for f in faults if f not in self.free), ""))
            found.append(own)
        return found

    def _blemishes(self, texts: Sequence[str], styles: Sequence[float]) -> list[float]:
        each = torch.tensor([unwanted(texts) for unwanted in self._unwanted])
        return (torch.tensor(styles) @ each).tolist() if texts else []

    def _relations(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float, bool]]:
        """Entailment where the claim should stay, contradiction where not; and if it is spoiled."""
        onward = self.readers.claims(pairs)
        if "claim" in self.free:
            return [(0, chance, False) for chance in onward[:, 1].tolist()]
        both = torch.stack([onward, self.readers.claims([(new, old) for old, new in pairs])])
        entailed, contradicted = both.unbind(2)
        spoiled = (contradicted.amin(0) > _CONTRADICTION) | (entailed.amax(0) < _LEAST_ENTAILMENT)
        return [(e, 0, s) for e, s in zip(entailed.mean(0).tolist(), spoiled.tolist(), strict=True)]


def _overlap(source: str, text: str) -> dict[str, float]:
    old, new = ([w for w in words(t) if any(map(str.isalnum, w))] for t in (source, text))
    had, has = ({word[:_STEM] for word in side if len(word) >= _LONG_WORD} for side in (old, new))
    return {
        "kept": 1 - len(had - has) / (len(had) + 1),
        "added": len(has - had) / (len(has) + 1),
        "stretch": abs(math.log((len(new) + 1) / (len(old) + 1))),
    }
