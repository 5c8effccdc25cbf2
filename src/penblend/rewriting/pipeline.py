"""Rewriting whole texts: cut into sentences that look like the corpus's, and joined again."""

import math
from collections.abc import Sequence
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


class _Outcome(NamedTuple):
    """Of one piece. The reason counts only if the text is the source."""

    text: str
    reason: str


class Rewriting:
    def __init__(self, engine: Engine, request: Request) -> None:
        self.engine, self.request, self.rewriter = engine, request, engine.rewriter(request)

    def of(self, texts: Sequence[str]) -> list[Rewrite]:
        if not self.request.strength:
            return [Rewrite(text, text, "unchanged", "the strength is 0") for text in texts]
        cut = [(text, self._split(text)) for text in texts]
        pieces = list(dict.fromkeys(text[a:b] for text, spans in cut for a, b in spans))
        outcomes: dict[str, _Outcome] = {}
        for start in range(0, len(pieces), _PIECES_AT_ONCE):
            batch = pieces[start : start + _PIECES_AT_ONCE]
            found = self._outcomes(list(map(on_one_line, batch)))
            for piece, (text, reason) in zip(batch, found, strict=True):
                outcomes[piece] = _Outcome(on_its_lines(piece, text), reason)
        return [_joined(text, spans, outcomes) for text, spans in cut]

    def _split(self, text: str) -> list[Span]:
        engine, protected = self.engine, self.request.protected
        if protected is None:
            return split(text, engine.fits, math.inf, [])
        return split(text, engine.fits, engine.passage_characters, protected.exact_spans(text))

    def _outcomes(self, sources: list[str]) -> list[_Outcome]:
        config, protected = self.engine.config, self.request.protected
        if protected is None:
            proposed = zip(sources, self.rewriter.propose(sources), strict=True)
            return [_Outcome([*texts, old][0], why or NO_CHANGE) for old, (texts, why) in proposed]
        folding = Folding(config.lower_cased, config.tokenised, protected)
        forms = [
            form if form == source or self.engine.fits(form) else source
            for source, form in zip(sources, map(folding.fold, sources), strict=True)
        ]
        outcomes, best = [], self._best(forms, protected)
        for source, form, (text, reason) in zip(sources, forms, best, strict=True):
            if form != source and not reason:
                text = folding.unfold(source, text)
                reason = fault(source, text, protected)
            outcomes.append(_Outcome(source if reason else text, reason))
        return outcomes

    def _best(self, sources: list[str], protected: Protected) -> list[_Outcome]:
        def is_sound(source: str, text: str) -> bool:
            return not fault(source, text, protected)

        proposals = self.rewriter.propose(sources)
        ranked = self.rewriter.ranked(sources, [p.candidates for p in proposals], is_sound)
        return [
            _Outcome(best[0], "")
            if best
            else _Outcome(source, refusal or fault(source, candidates[0], protected) or NO_CHANGE)
            for source, best, (candidates, refusal) in zip(sources, ranked, proposals, strict=True)
        ]


def _joined(source: str, spans: list[Span], outcomes: dict[str, _Outcome]) -> Rewrite:
    pieces = [source[start:end] for start, end in spans]
    text = spliced(source, spans, [outcomes[piece].text for piece in pieces])
    reasons = (outcomes[piece].reason for piece in pieces if outcomes[piece].text == piece)
    reason = next(reasons, "" if pieces else "it has no words")
    return Rewrite(source, text, "unchanged" if text == source else "rewritten", reason)
