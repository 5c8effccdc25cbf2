"""Rewriting whole texts: they are cut into pieces, each is rewritten, and all are joined."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from penblend.protocols import Engine, Request
from penblend.rewriting.results import Choice, Rewrite, distinct_choices, result_of
from penblend.rewriting.selection import Selector, Verdict
from penblend.rewriting.splitting import on_its_lines, on_one_line, split
from penblend.text.faults import Fault, Kind, kind_of, reason_for
from penblend.text.sentences import Span, spliced

_PIECES_AT_ONCE = 2048


class Cut(NamedTuple):
    """Texts, and where in each its pieces are."""

    texts: Sequence[str]
    spans: list[list[Span]]

    def pieces(self) -> list[str]:
        """List each different piece once."""
        placed = zip(self.texts, self.spans, strict=True)
        return list(dict.fromkeys(text[a:b] for text, spans in placed for a, b in spans))


class Rewriting:
    """`of` does it all. A server takes the three steps itself, a few pieces at a time."""

    def __init__(self, engine: Engine, request: Request) -> None:
        self.engine, self.request, self._selector = engine, request, Selector(engine, request)

    def of(self, texts: Sequence[str]) -> list[Rewrite]:
        pieces, outcomes = (cut := self.cut(texts)).pieces(), []
        for start in range(0, len(pieces), _PIECES_AT_ONCE):
            outcomes += self.outcomes(pieces[start : start + _PIECES_AT_ONCE])
        return self.joined(cut, outcomes)

    def cut(self, texts: Sequence[str]) -> Cut:
        return Cut(
            texts, [self._split(text) if self.request.options.strength else [] for text in texts]
        )

    def outcomes(self, pieces: Sequence[str]) -> list[Verdict]:
        lines = list(map(on_one_line, pieces))
        verdicts = self._selector.verdicts(lines)
        found = zip(pieces, self._by_sentence_where_refused(lines, verdicts), strict=True)
        return [
            Verdict({on_its_lines(piece, text): score for text, score in scores.items()}, fault)
            for piece, (scores, fault) in found
        ]

    def joined(self, cut: Cut, outcomes: Sequence[Verdict]) -> list[Rewrite]:
        if not self.request.options.strength:
            return [
                result_of(text, text, reason_for(Fault(Kind.NO_STRENGTH)), []) for text in cut.texts
            ]
        by_piece = dict(zip(cut.pieces(), outcomes, strict=True))
        wanted = self.request.options.n
        verdicts = (
            _joined(text, spans, by_piece, wanted) for text, spans in zip(*cut, strict=True)
        )
        return list(map(_result, cut.texts, verdicts))

    def _by_sentence_where_refused(
        self, lines: Sequence[str], verdicts: Sequence[Verdict]
    ) -> list[Verdict]:
        """Try a refused paragraph again by its sentences, so that one fault does not cost all."""
        protected = self.request.protected
        cuts: dict[str, list[Span]] = {}
        for line, (scores, fault) in zip(lines, verdicts, strict=True):
            if protected and not scores and kind_of(fault) != Kind.ALREADY_THERE:
                spans = split(line, self.engine.fits, 0, protected.exact_spans(line))
                cuts |= {line: spans} if len(spans) > 1 else {}
        sentences = Cut(list(cuts), list(cuts.values())).pieces()
        by_sentence = dict(zip(sentences, self._selector.verdicts(sentences), strict=True))
        wanted = self.request.options.n
        joined = {line: _joined(line, spans, by_sentence, wanted) for line, spans in cuts.items()}
        mended = {line: verdict for line, verdict in joined.items() if verdict.scores}
        return [mended.get(line, verdict) for line, verdict in zip(lines, verdicts, strict=True)]

    def _split(self, text: str) -> list[Span]:
        engine, protected = self.engine, self.request.protected
        if protected is None:
            return split(text, engine.fits, math.inf, [])
        return split(text, engine.fits, engine.passage_characters, protected.exact_spans(text))


def _joined(source: str, spans: list[Span], outcomes: Mapping[str, Verdict], n: int) -> Verdict:
    """Choice k has each piece's kth rewrite, or else its last, and their mean score."""
    pieces = [source[start:end] for start, end in spans]
    ranked = [[*outcomes[piece].scores.items()] for piece in pieces]
    choices = []
    for rank in range(n * any(ranked)):
        picks = [own[min(rank, len(own) - 1)] if own else None for own in ranked]
        texts = [pick[0] if pick else piece for piece, pick in zip(pieces, picks, strict=True)]
        choices.append(Choice(spliced(source, spans, texts), fmean(p[1] for p in picks if p)))
    faults = [fault for piece in pieces if (fault := outcomes[piece].fault)]
    if not choices or choices[0].text == source:
        return Verdict({}, next(iter(faults), None) if pieces else Fault(Kind.NO_WORDS))
    # A sentence that needed no change leaves nothing half done.
    unfinished = (fault for fault in faults if fault.kind != Kind.ALREADY_THERE)
    return Verdict(dict(distinct_choices(source, choices)), next(unfinished, None))


def _result(source: str, verdict: Verdict) -> Rewrite:
    text, choices = next(iter(verdict.scores), source), map(Choice._make, verdict.scores.items())
    return result_of(source, text, reason_for(verdict.fault), choices)
