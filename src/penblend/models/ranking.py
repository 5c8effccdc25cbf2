"""Choosing among candidate rewrites, by the model's own style, fluency and content scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from penblend.data.differences import pieces
from penblend.models.coder import Coder
from penblend.nn.pretrained import PretrainedNetwork
from penblend.nn.sequences import sorted_batches

_MARGIN = 1  # log-odds of the wanted style, past which more of it earns little
_NGRAMS, _PROBE = 0.5, 0.7  # the trust in each classifier's log-odds
_BASE_STYLE = 2.5  # beside 1 without a base, since its fluency counts for more too
_FLUENCY, _BASE_FLUENCY = 0.12, 0.4  # a nat
_EDIT = 1  # a word changed
_NATS_A_WORD = 3  # given back for each word, or deleting would be the cheapest way to be fluent
_FINALISTS, _BASE_ENTRANTS, _BASE_FINALISTS = 5, 16, 6


@dataclass
class _Candidate:
    text: str
    tokens: list[int]
    origin: int
    words: int
    edits: int
    log_odds: float = 0
    fluency: float = 0


@dataclass(frozen=True)
class Ranking:
    """The least change that reaches the style and still reads well. Costly scores come last."""

    coder: Coder
    to: int
    strength: float

    def best(
        self,
        sources: Sequence[str],
        options: Sequence[Sequence[str]],
        origins: Sequence[int],
        is_sound: Callable[[str, str], bool],
    ) -> list[str]:
        """For each source its best sound option, or else itself."""
        tokens = iter(self.coder.tokenizer.encode(list(chain(*options))))
        fields = [
            [_candidate(old, text, next(tokens), origin) for text in own]
            for old, own, origin in zip(map(_bare_pieces, sources), options, origins, strict=True)
        ]
        network = self.coder.autoencoder.network(self.to)
        on_base = isinstance(network, PretrainedNetwork)
        self._add_style(fields, _NGRAMS, self.coder.autoencoder.classifier)
        entrants = _BASE_ENTRANTS if on_base else _FINALISTS
        fields = [
            list(islice((c for c in self._ranked(own) if is_sound(source, c.text)), entrants))
            for source, own in zip(sources, fields, strict=True)
        ]
        self._set_fluency(fields, _FLUENCY, network.decoder.log_likelihood)
        if isinstance(network, PretrainedNetwork):
            fields = [self._ranked(own)[:_BASE_FINALISTS] for own in fields]
            self._add_style(fields, _PROBE, lambda rows: network.probe(network.summary(rows)))
            self._set_fluency(fields, _BASE_FLUENCY, network.writer.log_likelihood)
        winners = (self._ranked(own)[:1] for own in fields)
        return [own[0].text if own else old for old, own in zip(sources, winners, strict=True)]

    def _ranked(self, field: list[_Candidate]) -> list[_Candidate]:
        weight = self.strength * (_BASE_STYLE if self.coder.config.base else 1)

        def cost(candidate: _Candidate) -> float:
            lacking = float(np.logaddexp(0, _MARGIN * self.strength - candidate.log_odds))
            return weight * lacking + _EDIT * candidate.edits - candidate.fluency

        return sorted(field, key=cost)

    def _add_style(
        self, fields: list[list[_Candidate]], trust: float, classify: Callable[[Tensor], Tensor]
    ) -> None:
        for batch, tokens in _contested(fields):
            for candidate, logits in zip(batch, classify(tokens).tolist(), strict=True):
                candidate.log_odds += trust * (logits[self.to] - logits[candidate.origin])

    def _set_fluency(
        self,
        fields: list[list[_Candidate]],
        weight: float,
        log_likelihood: Callable[[Tensor, Tensor], Tensor],
    ) -> None:
        centre = self.coder.autoencoder.centres()[self.to]
        for batch, tokens in _contested(fields):
            nats = log_likelihood(tokens, centre.expand(len(batch), -1)).tolist()
            for candidate, own in zip(batch, nats, strict=True):
                candidate.fluency = weight * (own + _NATS_A_WORD * candidate.words)


def _candidate(old: list[str], text: str, tokens: list[int], origin: int) -> _Candidate:
    new = _bare_pieces(text)
    return _Candidate(text, tokens, origin, len(new), Levenshtein.distance(old, new))


def _bare_pieces(text: str) -> list[str]:
    return [piece.strip().lower() for piece in pieces(text)]


def _contested(fields: list[list[_Candidate]]) -> Iterator[tuple[list[_Candidate], Tensor]]:
    candidates = [candidate for field in fields if len(field) > 1 for candidate in field]
    for places, tokens in sorted_batches([candidate.tokens for candidate in candidates], 96):
        yield [candidates[place] for place in places], tokens
