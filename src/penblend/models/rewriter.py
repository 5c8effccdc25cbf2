"""Rewriting: move a sentence's vector towards another style, decode it, and check the result."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from penblend.data.protected import Protected
from penblend.data.sentences import Span, spliced
from penblend.models.candidates import Search, Start, propose, slot_locks
from penblend.models.coder import Coder
from penblend.models.ranking import Ranking
from penblend.models.screening import NO_CHANGE, fault, source_faults, without_invented_words
from penblend.nn.sequences import pad

_ALREADY_THERE = 0.9
_BATCH_SOURCES, _BASE_COST = 288, 4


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
        different = list(dict.fromkeys(cut))
        rows = dict(zip(different, self.coder.tokenizer.encode(different), strict=True))
        pieces = sorted(rows, key=lambda piece: len(rows[piece]))
        size = _BATCH_SOURCES // (1 if self.search.candidates == 1 else 2)
        size //= _BASE_COST if self.coder.config.base else 1
        outcomes: dict[str, tuple[str, str]] = {}
        for start in range(0, len(pieces), size):
            batch = pieces[start : start + size]
            tokens = pad([rows[piece] for piece in batch])
            outcomes.update(zip(batch, self._sentences(batch, tokens), strict=True))
        return [_joined(text, own, outcomes) for text, own in zip(texts, spans, strict=True)]

    def _pieces(self, text: str) -> list[Span]:
        spans = self.coder.spans(text, by_sentence=self.protected is not None)
        return [(start, end) for start, end in spans if any(map(str.isalpha, text[start:end]))]

    def _sentences(self, sources: list[str], tokens: Tensor) -> list[tuple[str, str]]:
        """Each source's new text, and the reason if that is the source itself."""
        coder, move, protected = self.coder, self.move, self.protected
        vectors, origins = coder.autoencoder.encode(tokens), [-1] * len(sources)
        if isinstance(move, StyleMove):
            origins, centres = self._origins(tokens, move), coder.autoencoder.centres()
            start = Start(vectors, centres[move.to] - centres[origins], tokens)
        else:
            start = Start(move(vectors), torch.zeros(len(sources), 1))
        if protected is None:
            return [(own[0], NO_CHANGE) for own in propose(coder, start, self.search, None)]

        unfamiliar = list(map(coder.unfamiliar, sources))
        kept = [own + protected.spans(text) for text, own in zip(sources, unfamiliar, strict=True)]
        # Where a mapping has dropped slots, only the check for lost terms protects them.
        before, after = (coder.autoencoder.split(v)[0].any(2) for v in (vectors, start.vectors))
        locks = slot_locks(coder, sources, kept) * (after >= before).all(1, keepdim=True)
        reasons = source_faults(coder, sources, vectors, unfamiliar)
        options: list[list[str]] = []
        for row, own in enumerate(propose(coder, start, self.search, locks)):
            if isinstance(move, StyleMove) and origins[row] == move.to:
                reasons[row] = reasons[row] or "it is in that style already"
            mended = (without_invented_words(sources[row], text, coder.seen) for text in own)
            options.append([] if reasons[row] else list(dict.fromkeys(mended)))
        ranking = Ranking(
            coder, move.to if isinstance(move, StyleMove) else 0, self.search.strength
        )
        chosen = ranking.best(sources, options, origins, lambda a, b: not fault(a, b, protected))
        return [
            (text, "" if text != source else reason or fault(source, own[0], protected))
            for source, text, reason, own in zip(sources, chosen, reasons, options, strict=True)
        ]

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


def _joined(source: str, spans: list[Span], outcomes: dict[str, tuple[str, str]]) -> Rewrite:
    pieces = [source[start:end] for start, end in spans]
    text = spliced(source, spans, [outcomes[piece][0] for piece in pieces])
    reasons = (outcomes[piece][1] for piece in pieces if outcomes[piece][0] == piece)
    reason = next(reasons, "" if pieces else "it has no words")
    return Rewrite(source, text, "unchanged" if text == source else "rewritten", reason)
