"""Choosing among candidate rewrites, by the model's style, fluency and content scores."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from penblend.gmm_wae.search import Writer
from penblend.text.differences import differences, pieces
from penblend.tiny.controls import misfit
from penblend.tiny.parts import LatentParts
from penblend.tiny.rewriting.candidates import Search
from penblend.training.tokens.edits import edit_script
from penblend.training.tokens.sequences import sorted_batches

_MARGIN = 1  # log-odds of the wanted style, past which more of it earns little
_MISFIT = 0.3  # a token more or fewer than the controls ask for
# A long run of new words is the language model writing unguided, and it invents facts.
_NEW_RUN, _PAST_THE_RUN = 2, 1.5


@dataclass
class Contender:
    text: str
    tokens: list[int]
    origin: int
    words: int
    cost: float  # of its edits, or of missing the controls
    log_odds: float = 0
    fluency: float = 0


@dataclass(frozen=True)
class Ranking:
    """It prefers the least change that reaches the style, or meets the controls, and reads well."""

    parts: LatentParts
    sources: Sequence[str]
    origins: Sequence[int]
    to: int
    search: Search
    wanted: int

    finalists = 8  # of each source, whose fluency is scored
    ngram_trust = 0.5  # in that classifier's log-odds
    # Costs are in units of one word changed.
    style_cost, nat_cost = 1.0, 0.12
    nats_a_word = 3.0  # given back, or deleting would be the cheapest way to be fluent

    def shortlists(self, options: Sequence[Sequence[str]]) -> list[dict[str, float]]:
        """Give the best of each source's options in order, with scores. A copy is left out."""
        most = max(self.finalists, self.wanted)
        fields = [
            [c for c in sorted(field, key=self._cost) if c.text != source][:most]
            for source, field in zip(self.sources, self._fields(options), strict=True)
        ]
        centre = self.parts.autoencoder.centres()[self.to]
        for batch, tokens in _contested(fields):
            nats = self._judge_of_fluency.log_likelihood(tokens, centre.expand(len(batch), -1))
            for candidate, likelihood in zip(batch, nats.tolist(), strict=True):
                candidate.fluency = self.nat_cost * (
                    likelihood + self.nats_a_word * candidate.words
                )
        return [{c.text: -self._cost(c) for c in sorted(field, key=self._cost)} for field in fields]

    @property
    def _judge_of_fluency(self) -> Writer:
        return self.parts.autoencoder.network(self.to).decoder

    def _fields(self, options: Sequence[Sequence[str]]) -> list[list[Contender]]:
        fields = []
        tokens = iter(self.parts.tokenizer.encode(list(chain(*options))))
        for source, texts, origin in zip(self.sources, options, self.origins, strict=True):
            old = _bare_pieces(source)
            fields.append(
                [
                    Contender(text, next(tokens), origin, len(new), Levenshtein.distance(old, new))
                    for text, new in zip(texts, map(_bare_pieces, texts), strict=True)
                ]
            )
        if self.search.controls:
            self._set_misfits(fields)
        else:
            self._add_style(fields, self.ngram_trust, self.parts.autoencoder.classifier)
        return fields

    def _cost(self, candidate: Contender) -> float:
        strength = self.search.strength
        lacking = float(np.logaddexp(0, _MARGIN * strength - candidate.log_odds))
        return strength * self.style_cost * lacking + candidate.cost - candidate.fluency

    def _set_misfits(self, fields: list[list[Contender]]) -> None:
        tokenizer = self.parts.tokenizer
        encoded = tokenizer.encode(self.sources)
        for source, tokens, field in zip(self.sources, encoded, fields, strict=True):
            for candidate in field:
                script = edit_script(tokenizer.words(tokens), tokenizer.words(candidate.tokens))
                candidate.cost = _MISFIT * len(tokens) * misfit(script, self.search.controls)
                candidate.cost += _PAST_THE_RUN * _words_past_runs(source, candidate.text)

    def _add_style(
        self, fields: list[list[Contender]], trust: float, classify: Callable[[Tensor], Tensor]
    ) -> None:
        for batch, tokens in _contested(fields):
            for candidate, logits in zip(batch, classify(tokens).tolist(), strict=True):
                candidate.log_odds += trust * (logits[self.to] - logits[candidate.origin])


def _bare_pieces(text: str) -> list[str]:
    return [piece.strip().lower() for piece in pieces(text)]


def _words_past_runs(source: str, text: str) -> int:
    """Count the words that the source lacks, past the first `_NEW_RUN` of each added span."""
    old = set(_bare_pieces(source))
    added = (_bare_pieces(span) for kind, span in differences(source, text) if kind == "added")
    runs = (sum(piece.isalnum() and piece not in old for piece in span) for span in added)
    return sum(max(run - _NEW_RUN, 0) for run in runs)


def _contested(fields: list[list[Contender]]) -> Iterator[tuple[list[Contender], Tensor]]:
    candidates = [candidate for field in fields if len(field) > 1 for candidate in field]
    for places, tokens in sorted_batches([candidate.tokens for candidate in candidates], 96):
        yield [candidates[place] for place in places], tokens
