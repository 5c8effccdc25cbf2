"""Rewriting whole texts: cut into sentences that look like the corpus's, and joined again."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from penblend.engines.protocols import Engine, Request
from penblend.rewriting.checks import NO_CHANGE, fault
from penblend.rewriting.splitting import on_its_lines, on_one_line, split
from penblend.text.folding import Folding
from penblend.text.protected import Protected
from penblend.text.sentences import Span, spliced

_PIECES_AT_ONCE = 2048


@dataclass(frozen=True)
class Rewrite:
    """`reason` says why the text, or some sentence of it, is unchanged; otherwise it is empty."""

    source: str
    text: str
    status: Literal["rewritten", "unchanged"]
    reason: str = ""


class Outcome(NamedTuple):
    """Of one piece: its rewrites, best first, or else the reason for none."""

    texts: list[str]
    reason: str = ""


class Cut(NamedTuple):
    """Texts, and where in each its pieces are."""

    texts: Sequence[str]
    spans: list[list[Span]]

    def pieces(self) -> list[str]:
        """Each once."""
        placed = zip(self.texts, self.spans, strict=True)
        return list(dict.fromkeys(text[a:b] for text, spans in placed for a, b in spans))


class Rewriting:
    """`of` does it all. A server takes the three steps itself, a few pieces at a time."""

    def __init__(self, engine: Engine, request: Request) -> None:
        self.engine, self.request, self.rewriter = engine, request, engine.rewriter(request)

    def of(self, texts: Sequence[str]) -> list[Rewrite]:
        pieces, outcomes = (cut := self.cut(texts)).pieces(), []
        for start in range(0, len(pieces), _PIECES_AT_ONCE):
            outcomes += self.outcomes(pieces[start : start + _PIECES_AT_ONCE])
        return self.joined(cut, outcomes)

    def cut(self, texts: Sequence[str]) -> Cut:
        return Cut(texts, [self._split(text) if self.request.strength else [] for text in texts])

    def outcomes(self, pieces: Sequence[str]) -> list[Outcome]:
        found = zip(pieces, self._outcomes(list(map(on_one_line, pieces))), strict=True)
        return [
            Outcome([on_its_lines(piece, text) for text in texts], reason)
            for piece, (texts, reason) in found
        ]

    def joined(self, cut: Cut, outcomes: Sequence[Outcome]) -> list[Rewrite]:
        if not self.request.strength:
            return [Rewrite(text, text, "unchanged", "the strength is 0") for text in cut.texts]
        by_piece = dict(zip(cut.pieces(), outcomes, strict=True))
        return [_joined(text, spans, by_piece) for text, spans in zip(*cut, strict=True)]

    def _split(self, text: str) -> list[Span]:
        engine, protected = self.engine, self.request.protected
        if protected is None:
            return split(text, engine.fits, math.inf, [])
        return split(text, engine.fits, engine.passage_characters, protected.exact_spans(text))

    def _outcomes(self, sources: list[str]) -> list[Outcome]:
        config, protected = self.engine.config, self.request.protected
        if protected is None:
            proposals = self.rewriter.propose(sources)
            return [Outcome(texts[:1], why or NO_CHANGE) for texts, why in proposals]
        folding = Folding(config.lower_cased, config.tokenised, protected)
        forms = [
            form if form == source or self.engine.fits(form) else source
            for source, form in zip(sources, map(folding.fold, sources), strict=True)
        ]
        outcomes, best = [], self._best(forms, protected)
        for source, form, (texts, reason) in zip(sources, forms, best, strict=True):
            if form != source and texts:
                texts = list(dict.fromkeys(folding.unfold(source, text) for text in texts))
                reason = fault(source, texts[0], protected)
                texts = [text for text in texts if not (reason or fault(source, text, protected))]
            outcomes.append(Outcome(texts, reason))
        return outcomes

    def _best(self, sources: list[str], protected: Protected) -> list[Outcome]:
        def is_sound(source: str, text: str) -> bool:
            return not fault(source, text, protected)

        proposals = self.rewriter.propose(sources)
        ranked = self.rewriter.ranked(sources, [p.candidates for p in proposals], is_sound)
        return [
            Outcome(best)
            if best
            else Outcome([], refusal or fault(source, candidates[0], protected) or NO_CHANGE)
            for source, best, (candidates, refusal) in zip(sources, ranked, proposals, strict=True)
        ]


def _joined(source: str, spans: list[Span], outcomes: Mapping[str, Outcome]) -> Rewrite:
    pieces = [source[start:end] for start, end in spans]
    texts = [next(iter(outcomes[piece].texts), piece) for piece in pieces]
    reasons = (outcomes[old].reason for old, new in zip(pieces, texts, strict=True) if old == new)
    text, reason = spliced(source, spans, texts), next(reasons, "" if pieces else "it has no words")
    return Rewrite(source, text, "unchanged" if text == source else "rewritten", reason)
