"""Choosing among candidate rewrites, by the model's own style, fluency and content scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from penblend.migrations.on_base.network import PretrainedNetwork
from penblend.text.differences import differences, pieces
from penblend.tiny.controls import misfit
from penblend.tiny.networks.search import Writer
from penblend.tiny.parts import LatentParts
from penblend.tiny.rewriting.candidates import Search
from penblend.training.tokens.edits import edit_script
from penblend.training.tokens.sequences import sorted_batches


@dataclass(frozen=True)
class _Weights:
    """Costs are in units of one word changed."""

    ngrams: float  # the trust in that classifier's log-odds; a base's probe has 1
    style: float
    fluency: float  # a nat
    nats_a_word: float  # given back, or deleting would be the cheapest way to be fluent


_CHEAP = _Weights(ngrams=0.5, style=1, fluency=0.12, nats_a_word=3)
_BASE = _Weights(ngrams=0.25, style=1.5, fluency=0.14, nats_a_word=5.5)
_MARGIN = 1  # log-odds of the wanted style, past which more of it earns little
_MISFIT = 0.3  # a token more or fewer than the controls ask for
# A long run of new words is the language model writing on its own, and it invents facts.
_NEW_RUN, _PAST_THE_RUN = 2, 1.5
_FINALISTS, _BASE_FINALISTS = 8, 12


@dataclass
class _Candidate:
    text: str
    tokens: list[int]
    origin: int
    words: int
    cost: float  # of its edits, or of missing the controls
    log_odds: float = 0
    fluency: float = 0


@dataclass(frozen=True)
class Ranking:
    """The least change that reaches the style, or meets the controls, and still reads well.

    Each stage takes each source's options, and gives the best of them in order, with scores.
    """

    parts: LatentParts
    sources: Sequence[str]
    origins: Sequence[int]
    to: int
    search: Search
    wanted: int

    def shortlists(self, options: Sequence[Sequence[str]]) -> list[dict[str, float]]:
        """By the small network's own scores."""
        fields = self._best(self._fields(options, _CHEAP), _CHEAP, max(_FINALISTS, self.wanted))
        return self._by_fluency(fields, _CHEAP, self.parts.autoencoder.network(self.to).decoder)

    def by_base(
        self, network: PretrainedNetwork, options: Sequence[Sequence[str]]
    ) -> list[dict[str, float]]:
        fields = self._fields(options, _BASE)
        if not self.parts.config.paired:
            self._add_style(fields, 1, lambda rows: network.probe(network.summary(rows)))
        finalists = self._best(fields, _BASE, max(_BASE_FINALISTS, self.wanted))
        return self._by_fluency(finalists, _BASE, network.writer)

    def _fields(
        self, options: Sequence[Sequence[str]], weights: _Weights
    ) -> list[list[_Candidate]]:
        fields = []
        tokens = iter(self.parts.tokenizer.encode(list(chain(*options))))
        for source, texts, origin in zip(self.sources, options, self.origins, strict=True):
            old = _bare_pieces(source)
            fields.append(
                [
                    _Candidate(text, next(tokens), origin, len(new), Levenshtein.distance(old, new))
                    for text, new in zip(texts, map(_bare_pieces, texts), strict=True)
                ]
            )
        if self.search.controls:
            self._set_misfits(fields)
        else:
            self._add_style(fields, weights.ngrams, self.parts.autoencoder.classifier)
        return fields

    def _best(
        self, fields: list[list[_Candidate]], weights: _Weights, most: int
    ) -> list[list[_Candidate]]:
        return [
            [c for c in self._ranked(field, weights) if c.text != source][:most]
            for source, field in zip(self.sources, fields, strict=True)
        ]

    def _ranked(self, field: list[_Candidate], weights: _Weights) -> list[_Candidate]:
        return sorted(field, key=lambda candidate: self._cost(candidate, weights))

    def _cost(self, candidate: _Candidate, weights: _Weights) -> float:
        strength = self.search.strength
        lacking = float(np.logaddexp(0, _MARGIN * strength - candidate.log_odds))
        return strength * weights.style * lacking + candidate.cost - candidate.fluency

    def _set_misfits(self, fields: list[list[_Candidate]]) -> None:
        tokenizer = self.parts.tokenizer
        encoded = tokenizer.encode(self.sources)
        for source, tokens, field in zip(self.sources, encoded, fields, strict=True):
            for candidate in field:
                script = edit_script(tokenizer.words(tokens), tokenizer.words(candidate.tokens))
                candidate.cost = _MISFIT * len(tokens) * misfit(script, self.search.controls)
                candidate.cost += _PAST_THE_RUN * _words_past_runs(source, candidate.text)

    def _add_style(
        self, fields: list[list[_Candidate]], trust: float, classify: Callable[[Tensor], Tensor]
    ) -> None:
        for batch, tokens in _contested(fields):
            for candidate, logits in zip(batch, classify(tokens).tolist(), strict=True):
                candidate.log_odds += trust * (logits[self.to] - logits[candidate.origin])

    def _by_fluency(
        self, fields: list[list[_Candidate]], weights: _Weights, writer: Writer
    ) -> list[dict[str, float]]:
        centre = self.parts.autoencoder.centres()[self.to]
        for batch, tokens in _contested(fields):
            nats = writer.log_likelihood(tokens, centre.expand(len(batch), -1)).tolist()
            for candidate, likelihood in zip(batch, nats, strict=True):
                candidate.fluency = weights.fluency * (
                    likelihood + weights.nats_a_word * candidate.words
                )
        return [
            {c.text: -self._cost(c, weights) for c in self._ranked(field, weights)}
            for field in fields
        ]


def _bare_pieces(text: str) -> list[str]:
    return [piece.strip().lower() for piece in pieces(text)]


def _words_past_runs(source: str, text: str) -> int:
    """Of the words that the source lacks, those past the first `_NEW_RUN` of each added span."""
    old = set(_bare_pieces(source))
    added = (_bare_pieces(span) for kind, span in differences(source, text) if kind == "added")
    runs = (sum(piece.isalnum() and piece not in old for piece in span) for span in added)
    return sum(max(run - _NEW_RUN, 0) for run in runs)


def _contested(fields: list[list[_Candidate]]) -> Iterator[tuple[list[_Candidate], Tensor]]:
    candidates = [candidate for field in fields if len(field) > 1 for candidate in field]
    for places, tokens in sorted_batches([candidate.tokens for candidate in candidates], 96):
        yield [candidates[place] for place in places], tokens
