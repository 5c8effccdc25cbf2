"""The check of meaning, and the ranker."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.config import RankerWeights
from penblend.engines.judging.by_words import Measured, verdict, word_measures
from penblend.engines.judging.claims import Claims
from penblend.engines.judging.config import JudgingSettings
from penblend.engines.judging.probe import Probe, described, features
from penblend.engines.judging.unwanted import Unwanted
from penblend.engines.judging.wording import Wording
from penblend.engines.protocols import Verdict
from penblend.engines.sentence_encoder import SentenceEncoder
from penblend.text.meaning import changes, usual_changes

_CONTRADICTION, _LEAST_ENTAILMENT = 0.9, 0.005  # chances
_UNLIKE, _ONE_WAY = 0.6, 0.55  # a cosine and a chance, which together mean that much was lost
_LEAST_GAIN, _WHOLE_BLEMISH = 0.05, 0.6
_FOR_AN_OBSTACLE, _WHOLE_OBSTACLE = 4, 0.3  # nats; the probe's gain at which all of them apply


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


class Judge:
    def __init__(
        self,
        readers: Readers,
        probe: Probe,
        weights: RankerWeights,
        free: Collection[str],
        unwanted: Sequence[Unwanted] = (),
        wording: Wording | None = None,
    ) -> None:
        """`free` holds the kinds of change in meaning that the style itself makes.

        `unwanted` is for each style, where there are pairs to learn it from.
        """
        self._unwanted, self._wording = unwanted, wording
        self.readers, self.probe, self.weights, self.free = readers, probe, weights, free

    def styles_of(self, texts: Sequence[str]) -> Tensor:
        """[texts, styles]"""
        return self.probe(described(self.readers.encoder, texts))

    def leans(self, source: str, styles: Sequence[float]) -> list[float]:
        """For each word, the nats against copying it. The most in the style's way gets most."""
        if self._wording:
            return self._wording.leans(source)
        obstacles = self._obstacles(source, styles)
        whole = min(max(*obstacles, 1e-3), _WHOLE_BLEMISH if self._unwanted else _WHOLE_OBSTACLE)
        return [-_FOR_AN_OBSTACLE * min(max(own / whole, 0), 1) ** 2 for own in obstacles]

    def _obstacles(self, source: str, styles: Sequence[float]) -> list[float]:
        """For each word, how much nearer the wanted style the source would be without it."""
        parts = source.split()
        if self._unwanted:
            return self._blemishes(parts, styles)
        without = [" ".join(parts[:place] + parts[place + 1 :]) for place in range(len(parts))]
        scores = self.styles_of([source, *without])[:, : len(styles)] @ torch.tensor(styles)
        return (scores[1:] - scores[0]).tolist()

    def verdicts(self, fields: Sequence[Field]) -> list[Verdict]:
        return [verdict(own, self.weights) for own in self.measured(fields)]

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
            gains = {text: reached[text] - reached[source] for text in nats}
            own, blemishes = {}, dict(zip(nats, self._blemishes([*nats], wanted), strict=True))
            for text in nats:
                entailed, contradicted, spoiled = relations[source, text]
                measures = {
                    **word_measures(source, text, nats),
                    "style": min(max(reached[text], 0), 1),
                    "gain": max(gains[text] / max(*gains.values(), _LEAST_GAIN), -1),
                    "likeness": float(vectors[source] @ vectors[text]),
                    "entailed": entailed,
                    "contradicted": contradicted,
                    "unwanted": blemishes[text],
                }
                spoiled |= measures["likeness"] < _UNLIKE and entailed < _ONE_WAY
                claim = "claim" if spoiled and "claim" not in self.free else ""
                own[text] = Measured(measures, next(iter(changes(source, text, self.free)), claim))
            found.append(own)
        return found

    def _blemishes(self, texts: Sequence[str], styles: Sequence[float]) -> list[float]:
        if not (self._unwanted and texts):
            return [0] * len(texts)
        each = torch.tensor([unwanted(texts) for unwanted in self._unwanted])
        return (torch.tensor(styles) @ each).tolist()

    def _relations(self, pairs: Sequence[tuple[str, str]]) -> list[tuple[float, float, bool]]:
        """Entailment where the claim should stay, contradiction where not; and if it is spoiled."""
        onward = self.readers.claims(pairs)
        if "claim" in self.free:
            return [(0, chance, False) for chance in onward[:, 1].tolist()]
        both = torch.stack([onward, self.readers.claims([(new, old) for old, new in pairs])])
        entailed, contradicted = both.unbind(2)
        spoiled = (contradicted.amin(0) > _CONTRADICTION) | (entailed.amax(0) < _LEAST_ENTAILMENT)
        return [(e, 0, s) for e, s in zip(entailed.mean(0).tolist(), spoiled.tolist(), strict=True)]
