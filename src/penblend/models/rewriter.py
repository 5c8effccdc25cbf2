"""Rewriting sentences: move each one's vector to another style, decode it, check the result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.data.protected import Protected
from penblend.models.candidates import Search, Start, propose, slot_locks
from penblend.models.coder import Coder
from penblend.models.ranking import Ranking
from penblend.models.refilling import refilled
from penblend.models.screening import NO_CHANGE, fault, source_faults, without_invented_words
from penblend.nn.pretrained import PretrainedNetwork
from penblend.nn.sequences import sorted_batches

_ALREADY_THERE, _THERE = 0.9, "it is in that style already"
_BATCH_SOURCES, _BASE_COST = 288, 4


class Outcome(NamedTuple):
    """Of one sentence. The reason counts only if the text is the source."""

    text: str
    reason: str


@dataclass(frozen=True)
class StyleMove:
    """From one style's mean to another's. With no `origin`, each sentence's is inferred."""

    to: int
    origin: int | None


MappedMove = Callable[[Tensor], Tensor]  # vectors -> the moved vectors


@dataclass
class Rewriter:
    """`protected` is None for a plain pass, which neither ranks nor abstains."""

    coder: Coder
    move: StyleMove | MappedMove
    search: Search
    protected: Protected | None

    def rewrite(self, sources: list[str]) -> list[Outcome]:
        """Each source fits in a vector."""
        protected = self.protected
        rewrite = self._plainly if protected is None else partial(self._with_care, protected)
        size = _BATCH_SOURCES // (1 if self.search.candidates == 1 else 2)
        size //= _BASE_COST if self.coder.config.base else 1
        outcomes: dict[int, Outcome] = {}
        for places, tokens in sorted_batches(self.coder.tokenizer.encode(sources), size):
            batch = [sources[place] for place in places]
            outcomes.update(zip(places, rewrite(batch, tokens), strict=True))
        return [outcomes[place] for place in range(len(sources))]

    def _plainly(self, sources: list[str], tokens: Tensor) -> list[Outcome]:
        start = self._start(tokens, self.coder.autoencoder.encode(tokens))
        return [Outcome(own[0], NO_CHANGE) for own in propose(self.coder, start, self.search, None)]

    def _with_care(self, protected: Protected, sources: list[str], tokens: Tensor) -> list[Outcome]:
        coder, vectors = self.coder, self.coder.autoencoder.encode(tokens)
        start = self._start(tokens, vectors)
        unfamiliar = list(map(coder.unfamiliar, sources))
        kept = [own + protected.spans(text) for text, own in zip(sources, unfamiliar, strict=True)]
        # Where a mapping has dropped slots, only the check for lost terms protects them.
        before, after = (coder.autoencoder.split(v)[0].any(2) for v in (vectors, start.vectors))
        locks = slot_locks(coder, sources, kept) * (after >= before).all(1, keepdim=True)
        reasons = source_faults(coder, sources, vectors, unfamiliar)
        if isinstance(self.move, StyleMove):
            there = (_THERE * (own == self.move.to) for own in self._origins(tokens, self.move))
            reasons = [first or second for first, second in zip(reasons, there, strict=True)]
        proposed = zip(propose(coder, start, self.search, locks), reasons, strict=True)
        options = self._mended(sources, [[] if reason else own for own, reason in proposed])
        ranked = self._ranked(sources, tokens, options, protected)
        return [
            Outcome(best[0], "") if best else Outcome(old, reason or fault(old, own[0], protected))
            for old, best, reason, own in zip(sources, ranked, reasons, options, strict=True)
        ]

    def _mended(self, sources: list[str], options: list[list[str]]) -> list[list[str]]:
        return [
            list(dict.fromkeys(without_invented_words(old, new, self.coder.seen) for new in own))
            for old, own in zip(sources, options, strict=True)
        ]

    def _ranked(
        self, sources: list[str], tokens: Tensor, options: list[list[str]], protected: Protected
    ) -> list[list[str]]:
        """Each source's sound options, best first."""

        def is_sound(source: str, text: str) -> bool:
            return not fault(source, text, protected)

        if self.search.candidates == 1 or not isinstance(move := self.move, StyleMove):
            pairs = zip(sources, options, strict=True)
            return [[text for text in own if is_sound(old, text)] for old, own in pairs]
        origins = self._origins(tokens, move)
        ranking = Ranking(self.coder, sources, origins, move.to, self.search, is_sound)
        options = ranking.shortlists(options)
        if not isinstance(network := self.coder.autoencoder.network(), PretrainedNetwork):
            return options
        more = refilled(self.coder, sources, options, origins, move.to)
        joined = [first + second for first, second in zip(options, more, strict=True)]
        return ranking.by_base(network, self._mended(sources, joined))

    def _start(self, tokens: Tensor, vectors: Tensor) -> Start:
        if not isinstance(move := self.move, StyleMove):
            return Start(move(vectors), torch.zeros(len(vectors), 1))
        centres = self.coder.autoencoder.centres()
        return Start(vectors, centres[move.to] - centres[self._origins(tokens, move)], tokens)

    def _origins(self, tokens: Tensor, move: StyleMove) -> list[int]:
        """Each source's style: as given, or else the likeliest other than the target.

        Only a sentence that is plainly in the target style counts as being there already.
        """
        if move.origin is not None:
            return [move.origin] * len(tokens)
        logits = self.coder.autoencoder.classifier(tokens)
        others = logits.index_fill(1, torch.tensor(move.to), -torch.inf).argmax(1)
        there = logits.softmax(1)[:, move.to] > _ALREADY_THERE
        ranks = self.protected is not None and not self.coder.config.paired
        return others.masked_fill(there & ranks, move.to).tolist()
