"""Rewriting sentences: move each one's vector to another style, and decode it."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.corpus.styles.controls import measured_only
from penblend.errors import PenblendError
from penblend.migrations.on_base.network import PretrainedNetwork
from penblend.migrations.on_base.refilling import refilled
from penblend.protocols import Candidate, Proposal, Request, Source
from penblend.text.faults import Fault, Kind
from penblend.text.protected import Protected
from penblend.tiny.parts import LatentParts
from penblend.tiny.rewriting.candidates import Search, Start, propose, slot_locks
from penblend.tiny.rewriting.ranking import Ranking
from penblend.tiny.rewriting.screening import source_faults, without_invented_words
from penblend.training.tokens.sequences import pad, sorted_batches, unpad

_CANDIDATES, _BASE_CANDIDATES = 16, 48
_PLAINLY_THERE = 0.9  # the classifier's probability of the wanted style
_BATCH_SOURCES, _BASE_COST = 288, 4


class _Decoded(NamedTuple):
    texts: list[str]
    fault: Fault | None = None  # for having none


class LatentProposer:
    """It moves from one style's mean to another's, unless a mapping makes the move."""

    def __init__(self, parts: LatentParts, request: Request) -> None:
        config, controls = parts.config, measured_only(request.target.attributes)
        if request.options.guidance and config.settings.network != "slots":
            raise PenblendError(f"Guidance needs the recipe tiny, not {config.recipe}.")
        if controls and not (config.paired and config.settings.network == "slots"):
            raise PenblendError("Controls are learned from pairs, by the recipes tiny and fluent.")
        alone = config.paired and not controls and request.options.n == 1
        single = request.protected is None or request.mapping or alone
        usual = 1 if single else _BASE_CANDIDATES if config.base else _CANDIDATES
        self.parts, self.request, self.to = parts, request, request.target.style
        self.search = Search(
            request.options.strength,
            request.options.candidates or max(usual, request.options.n),
            request.options.guidance,
            controls,
        )

    def __call__(self, sources: Sequence[Source]) -> list[Proposal]:
        texts = [source.text for source in sources]
        size = _BATCH_SOURCES // (1 if self.search.candidates == 1 else 2)
        size //= _BASE_COST if self.parts.config.base else 1
        found: dict[int, _Decoded] = {}
        for places, tokens in sorted_batches(self.parts.tokenizer.encode(texts), size):
            if (protected := self.request.protected) is None:
                batch = self._plain(tokens)
            else:
                batch = self._screened([texts[place] for place in places], tokens, protected)
            found.update(zip(places, batch, strict=True))
        decoded = [found[place] for place in range(len(texts))]
        return [
            Proposal(list(map(Candidate._make, scores.items())), own.fault)
            for own, scores in zip(decoded, self._scored(texts, decoded), strict=True)
        ]

    def _scored(self, sources: list[str], decoded: list[_Decoded]) -> list[dict[str, float]]:
        """Order each source's best candidates by the model's own scores. A copy is left out."""
        if self.search.candidates == 1 or not sources:
            return [dict.fromkeys(own.texts, 0) for own in decoded]
        origins = self._origins(pad(self.parts.tokenizer.encode(sources)))
        ranking = Ranking(
            self.parts, sources, origins, self.to, self.search, self.request.options.n
        )
        shortlists = ranking.shortlists([own.texts for own in decoded])
        if not isinstance(network := self.parts.autoencoder.network(), PretrainedNetwork):
            return shortlists
        texts = list(map(list, shortlists))
        more = refilled(self.parts, sources, texts, origins, self.to)
        joined = [first + second for first, second in zip(texts, more, strict=True)]
        return ranking.by_base(network, list(map(self._mended, sources, joined)))

    def _plain(self, tokens: Tensor) -> list[_Decoded]:
        start = self._start(tokens, self.parts.autoencoder.encode(tokens))
        return list(map(_Decoded, propose(self.parts, start, self.search, None)))

    def _screened(self, sources: list[str], tokens: Tensor, protected: Protected) -> list[_Decoded]:
        parts, vectors = self.parts, self.parts.autoencoder.encode(tokens)
        unfamiliar = list(map(parts.unfamiliar, sources))
        faults = source_faults(parts, sources, vectors, unfamiliar)
        if self.request.mapping is None:
            there = (
                Fault(Kind.ALREADY_THERE) if origin == self.to else None
                for origin in self._origins(tokens)
            )
            faults = [first or second for first, second in zip(faults, there, strict=True)]
        proposals = [_Decoded([], fault) for fault in faults]
        if rows := [row for row, fault in enumerate(faults) if not fault]:
            kept = [unfamiliar[row] + protected.spans(sources[row]) for row in rows]
            locks = slot_locks(parts, [sources[row] for row in rows], kept)
            decoded = self._locked(pad(unpad(tokens[rows])), vectors[rows], locks)
            for row, texts in zip(rows, decoded, strict=True):
                proposals[row] = _Decoded(self._mended(sources[row], texts))
        return proposals

    def _locked(self, tokens: Tensor, vectors: Tensor, locks: Tensor) -> list[list[str]]:
        start, split = self._start(tokens, vectors), self.parts.autoencoder.split
        # Where a mapping has dropped slots, only the check for lost terms protects them.
        before, after = (split(v)[0].any(2) for v in (vectors, start.vectors))
        return propose(self.parts, start, self.search, locks * (after >= before).all(1)[:, None])

    def _mended(self, source: str, candidates: list[str]) -> list[str]:
        mended = (without_invented_words(source, text, self.parts.seen) for text in candidates)
        return list(dict.fromkeys(mended))

    def _start(self, tokens: Tensor, vectors: Tensor) -> Start:
        if self.request.mapping is not None:
            return Start(self.request.mapping(vectors), torch.zeros(len(vectors), 1))
        centres = self.parts.autoencoder.centres()
        return Start(vectors, centres[self.to] - centres[self._origins(tokens)], tokens)

    def _origins(self, tokens: Tensor) -> list[int]:
        """Each source's style: as given, or else the likeliest other than the target.

        Only a sentence that is plainly in the target style counts as being there already.
        """
        if self.request.origin is not None:
            return [self.request.origin] * len(tokens)
        logits = self.parts.autoencoder.classifier(tokens)
        others = logits.index_fill(1, torch.tensor(self.to), -torch.inf).argmax(1)
        there = logits.softmax(1)[:, self.to] > _PLAINLY_THERE
        ranks = self.request.protected is not None and not self.parts.config.paired
        return others.masked_fill(there & ranks, self.to).tolist()
