"""Rewriting: move a sentence's vector towards another style, decode it, and check the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from penblend.data.protected import Protected
from penblend.data.sentences import Span, spliced
from penblend.models.candidates import Search, propose
from penblend.models.coder import BATCH_ROWS, Coder
from penblend.models.ranking import best_candidates
from penblend.models.screening import fault, source_faults, without_invented_words

_ALREADY_THERE = 0.9


@dataclass(frozen=True)
class Rewrite:
    """`reason` says why the text, or some sentence of it, is unchanged; otherwise it is empty."""

    source: str
    text: str
    status: Literal["rewritten", "unchanged"]
    reason: str = ""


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

    def rewrite(self, texts: Sequence[str]) -> list[Rewrite]:
        if not self.search.strength:
            return [Rewrite(text, text, "unchanged", "the strength is 0") for text in texts]
        spans = [self._pieces(text) for text in texts]
        cut = (
            text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own
        )
        pieces = sorted(set(cut), key=lambda piece: (len(piece), piece))
        size = max(BATCH_ROWS // self.search.candidates, 1)
        outcomes: dict[str, tuple[str, str]] = {}
        for start in range(0, len(pieces), size):
            batch = pieces[start : start + size]
            outcomes.update(zip(batch, self._sentences(batch), strict=True))
        return [_joined(text, own, outcomes) for text, own in zip(texts, spans, strict=True)]

    def _pieces(self, text: str) -> list[Span]:
        spans = self.coder.spans(text, by_sentence=self.protected is not None)
        return [(start, end) for start, end in spans if any(map(str.isalpha, text[start:end]))]

    def _sentences(self, sources: list[str]) -> list[tuple[str, str]]:
        """Each source's new text, and the reason if that is the source itself."""
        vectors, move = self.coder.encode(self.coder.tokenizer.encode(sources)), self.move
        if isinstance(move, StyleMove):
            origins, centres = self._origins(sources, move), self.coder.autoencoder.centres()
            moved, offsets, there = vectors, centres[move.to] - centres[origins], origins == move.to
        else:
            moved, there = move(vectors), torch.zeros(len(sources), dtype=torch.bool)
            offsets = torch.zeros(len(sources), 1)
        proposals = propose(self.coder, sources, moved, offsets, self.search, self.protected)
        if self.protected is None:
            return [(own[0], "the model made no change") for own in proposals]
        reasons, options = [], []
        unusable = source_faults(self.coder, sources, vectors)
        for row, (source, own) in enumerate(zip(sources, proposals, strict=True)):
            mended = (
                without_invented_words(source, t, self.coder.seen) for t in dict.fromkeys(own)
            )
            faults = {text: fault(source, text, self.protected) for text in mended}
            if unusable[row]:
                faults = {source: unusable[row]}
            elif there[row]:
                faults = {source: "it is in that style already"}
            options.append([text for text, found in faults.items() if not found] or [source])
            reasons.append(next(filter(None, faults.values()), ""))
        chosen = [own[0] for own in options]
        if isinstance(move, StyleMove):
            chosen = best_candidates(
                self.coder, sources, options, origins, move.to, self.search.strength
            )
        return list(zip(chosen, reasons, strict=True))

    def _origins(self, sources: list[str], move: StyleMove) -> Tensor:
        """Each source's style: as given, or else the likeliest other than the target.

        Only a sentence that is plainly in the target style counts as being there already.
        """
        origins = torch.full((len(sources),), move.origin or 0)
        if move.origin is None:
            for places, tokens in self.coder.batches(sources):
                logits = self.coder.autoencoder.classifier(tokens)
                others = logits.index_fill(1, torch.tensor(move.to), -torch.inf).argmax(1)
                there = logits.softmax(1)[:, move.to] > _ALREADY_THERE
                ranks = self.protected is not None and not self.coder.config.paired
                origins[places] = others.masked_fill(there & ranks, move.to)
        return origins


def _joined(source: str, spans: list[Span], outcomes: dict[str, tuple[str, str]]) -> Rewrite:
    pieces = [source[start:end] for start, end in spans]
    text = spliced(source, spans, [outcomes[piece][0] for piece in pieces])
    reasons = (outcomes[piece][1] for piece in pieces if outcomes[piece][0] == piece)
    reason = next(reasons, "" if pieces else "it has no words")
    return Rewrite(source, text, "unchanged" if text == source else "rewritten", reason)
