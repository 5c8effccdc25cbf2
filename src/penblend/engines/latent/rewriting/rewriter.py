"""Rewriting sentences: move each one's vector to another style, and decode it."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.engines.latent.base.network import PretrainedNetwork
from penblend.engines.latent.base.refilling import refilled
from penblend.engines.latent.parts import LatentParts
from penblend.engines.latent.rewriting.candidates import Search, Start, propose, slot_locks
from penblend.engines.latent.rewriting.ranking import Ranking
from penblend.engines.latent.rewriting.screening import source_faults, without_invented_words
from penblend.engines.protocols import IsSound, Proposal, Request, Verdict
from penblend.errors import PenblendError
from penblend.styles.controls import measured_only
from penblend.text.protected import Protected
from penblend.tokens.sequences import pad, sorted_batches, unpad

_CANDIDATES, _BASE_CANDIDATES = 16, 48
_ALREADY_THERE, _THERE = 0.9, "it is in that style already"
_BATCH_SOURCES, _BASE_COST = 288, 4


class LatentRewriter:
    """It moves from one style's mean to another's, unless a mapping makes the move."""

    def __init__(self, parts: LatentParts, request: Request) -> None:
        config, controls = parts.config, measured_only(request.target.attributes)
        if request.guidance and config.settings.network != "slots":
            raise PenblendError(f"Guidance needs the default network, not {config.recipe}'s.")
        if controls and not (config.paired and config.settings.network == "slots"):
            raise PenblendError("Controls are learned from pairs, by the default network.")
        alone = config.paired and not controls and request.wanted == 1
        single = request.protected is None or request.mapping or alone
        usual = 1 if single else _BASE_CANDIDATES if config.base else _CANDIDATES
        self.parts, self.request, self.to = parts, request, request.target.style
        self.search = Search(
            request.strength,
            request.candidates or max(usual, request.wanted),
            request.guidance,
            controls,
        )

    def propose(self, sources: Sequence[str]) -> list[Proposal]:
        size = _BATCH_SOURCES // (1 if self.search.candidates == 1 else 2)
        size //= _BASE_COST if self.parts.config.base else 1
        proposals: dict[int, Proposal] = {}
        for places, tokens in sorted_batches(self.parts.tokenizer.encode(sources), size):
            if (protected := self.request.protected) is None:
                batch = self._plain(tokens)
            else:
                batch = self._screened([sources[place] for place in places], tokens, protected)
            proposals.update(zip(places, batch, strict=True))
        return [proposals[place] for place in range(len(sources))]

    def ranked(
        self, sources: Sequence[str], candidates: Sequence[Sequence[str]], is_sound: IsSound
    ) -> list[Verdict]:
        if self.search.candidates == 1:
            pairs = zip(sources, candidates, strict=True)
            return [Verdict({t: 0 for t in texts if is_sound(old, t)}) for old, texts in pairs]
        origins = self._origins(pad(self.parts.tokenizer.encode(sources)))
        ranking = Ranking(
            self.parts, sources, origins, self.to, self.search, is_sound, self.request.wanted
        )
        shortlists = ranking.shortlists(candidates)
        if not isinstance(network := self.parts.autoencoder.network(), PretrainedNetwork):
            return list(map(Verdict, shortlists))
        texts = list(map(list, shortlists))
        more = refilled(self.parts, sources, texts, origins, self.to)
        joined = [first + second for first, second in zip(texts, more, strict=True)]
        mended = list(map(self._mended, sources, joined))
        return list(map(Verdict, ranking.by_base(network, mended)))

    def _plain(self, tokens: Tensor) -> list[Proposal]:
        start = self._start(tokens, self.parts.autoencoder.encode(tokens))
        return list(map(Proposal, propose(self.parts, start, self.search, None)))

    def _screened(self, sources: list[str], tokens: Tensor, protected: Protected) -> list[Proposal]:
        parts, vectors = self.parts, self.parts.autoencoder.encode(tokens)
        unfamiliar = list(map(parts.unfamiliar, sources))
        reasons = source_faults(parts, sources, vectors, unfamiliar)
        if self.request.mapping is None:
            there = (_THERE * (origin == self.to) for origin in self._origins(tokens))
            reasons = [first or second for first, second in zip(reasons, there, strict=True)]
        proposals = [Proposal([], reason) for reason in reasons]
        if rows := [row for row, reason in enumerate(reasons) if not reason]:
            kept = [unfamiliar[row] + protected.spans(sources[row]) for row in rows]
            locks = slot_locks(parts, [sources[row] for row in rows], kept)
            decoded = self._locked(pad(unpad(tokens[rows])), vectors[rows], locks)
            for row, texts in zip(rows, decoded, strict=True):
                proposals[row] = Proposal(self._mended(sources[row], texts))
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
        there = logits.softmax(1)[:, self.to] > _ALREADY_THERE
        ranks = self.request.protected is not None and not self.parts.config.paired
        return others.masked_fill(there & ranks, self.to).tolist()
