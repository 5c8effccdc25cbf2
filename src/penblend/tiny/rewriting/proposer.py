"""Rewriting sentences: move each one's vector to another style, and decode it."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.corpus.styles.controls import measured_only
from penblend.errors import PenblendError
from penblend.protocols import Candidate, Proposal, Request, Source
from penblend.text.faults import Fault, Kind
from penblend.tiny.parts import LatentParts
from penblend.tiny.rewriting.candidates import Search, Start, propose, slot_locks
from penblend.tiny.rewriting.ranking import Ranking
from penblend.tiny.rewriting.screening import source_fault, without_invented_words
from penblend.training.tokens.sequences import pad, sorted_batches, trimmed

_PLAINLY_THERE = 0.9  # the classifier's probability of the wanted style


class LatentProposer:
    """It moves from one style's mean to another's, unless a mapping makes the move."""

    usual_candidates, batch_sources = 16, 288

    def __init__(self, parts: LatentParts, request: Request) -> None:
        config, controls = parts.config, measured_only(request.target.attributes)
        if request.options.guidance and config.settings.network != "slots":
            raise PenblendError(f"Guidance needs the recipe tiny, not {config.recipe}.")
        if controls and not (config.paired and config.settings.network == "slots"):
            raise PenblendError("Controls are learned from pairs, by the recipes tiny and fluent.")
        alone = config.paired and not controls and request.options.n == 1
        single = request.protected is None or request.mapping or alone
        usual = 1 if single else self.usual_candidates
        self.parts, self.request, self.to = parts, request, request.target.style
        self.search = Search(
            request.options.strength,
            request.options.candidates or max(usual, request.options.n),
            request.options.guidance,
            controls,
        )

    def __call__(self, sources: Sequence[Source]) -> list[Proposal]:
        texts = [source.text for source in sources]
        rows = self.parts.tokenizer.encode(texts)
        size = self.batch_sources // (1 if self.search.candidates == 1 else 2)
        found: dict[int, tuple[list[str], Fault | None]] = {}
        for places, tokens in sorted_batches(rows, size):
            batch = self._decoded([texts[place] for place in places], tokens)
            found.update(zip(places, batch, strict=True))
        options = [found[place][0] for place in range(len(texts))]
        if self.search.candidates == 1 or not texts:
            scores = [dict.fromkeys(candidates, 0.0) for candidates in options]
        else:
            origins, wanted = self._origins(pad(rows)), self.request.options.n
            ranking = Ranking(self.parts, texts, origins, self.to, self.search, wanted)
            scores = self._ranked(ranking, options)
        return [
            Proposal(list(map(Candidate._make, scored.items())), found[place][1])
            for place, scored in enumerate(scores)
        ]

    def _ranked(self, ranking: Ranking, options: list[list[str]]) -> list[dict[str, float]]:
        return ranking.shortlists(options)

    def _decoded(self, sources: list[str], tokens: Tensor) -> list[tuple[list[str], Fault | None]]:
        """Give each source's candidates, or else why it has none."""
        parts, vectors = self.parts, self.parts.autoencoder.encode(tokens)
        if (protected := self.request.protected) is None:  # a plain pass refuses nothing
            start = self._start(tokens, vectors)
            return [(texts, None) for texts in propose(parts, start, self.search, None)]
        unfamiliar = list(map(parts.unfamiliar, sources))
        faults = list(map(source_fault, sources, parts.reconstructs(sources, vectors), unfamiliar))
        if self.request.mapping is None:
            for row, origin in enumerate(self._origins(tokens)):
                if origin == self.to and not faults[row]:
                    faults[row] = Fault(Kind.ALREADY_THERE)
        options: list[list[str]] = [[] for _ in sources]
        if rows := [row for row, fault in enumerate(faults) if not fault]:
            kept = [unfamiliar[row] + protected.spans(sources[row]) for row in rows]
            locks = slot_locks(parts, [sources[row] for row in rows], kept)
            decoded = self._locked(trimmed(tokens[rows]), vectors[rows], locks)
            for row, texts in zip(rows, decoded, strict=True):
                options[row] = self._mended(sources[row], texts)
        return list(zip(options, faults, strict=True))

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
        """Give each source's style: as given, or else the likeliest other than the target.

        Only a sentence that is plainly in the target style counts as being there already.
        """
        if self.request.origin is not None:
            return [self.request.origin] * len(tokens)
        logits = self.parts.autoencoder.classifier(tokens)
        others = logits.index_fill(1, torch.tensor(self.to), -torch.inf).argmax(1)
        there = logits.softmax(1)[:, self.to] > _PLAINLY_THERE
        ranks = self.request.protected is not None and not self.parts.config.paired
        return others.masked_fill(there & ranks, self.to).tolist()
