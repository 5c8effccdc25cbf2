"""Rewriting whole texts: they are cut into pieces, each is rewritten, and all are joined."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from penblend.checks.checks import ALREADY_THERE, NO_WORDS
from penblend.protocols import Engine, Request
from penblend.rewriting.results import Choice, Rewrite, result_of
from penblend.rewriting.selection import Selector, Verdict
from penblend.rewriting.splitting import on_its_lines, on_one_line, split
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
        return Cut(texts, [self._split(text) if self.request.strength else [] for text in texts])

    def outcomes(self, pieces: Sequence[str]) -> list[Verdict]:
        lines = list(map(on_one_line, pieces))
        verdicts = self._selector.verdicts(lines)
        found = zip(pieces, self._by_sentence_where_refused(lines, verdicts), strict=True)
        return [
            Verdict({on_its_lines(piece, text): score for text, score in scores.items()}, reason)
            for piece, (scores, reason) in found
        ]

    def joined(self, cut: Cut, outcomes: Sequence[Verdict]) -> list[Rewrite]:
        if not self.request.strength:
            return [Rewrite(text, text, "unchanged", "the strength is 0") for text in cut.texts]
        by_piece = dict(zip(cut.pieces(), outcomes, strict=True))
        wanted = self.request.wanted
        return [_joined(text, spans, by_piece, wanted) for text, spans in zip(*cut, strict=True)]

    def _by_sentence_where_refused(
        self, lines: Sequence[str], verdicts: Sequence[Verdict]
    ) -> list[Verdict]:
        """Try a refused paragraph again by its sentences, so that one fault does not cost all."""
        protected = self.request.protected
        cuts: dict[str, list[Span]] = {}
        for line, (scores, reason) in zip(lines, verdicts, strict=True):
            if protected and not scores and reason != ALREADY_THERE:
                spans = split(line, self.engine.fits, 0, protected.exact_spans(line))
                cuts |= {line: spans} if len(spans) > 1 else {}
        sentences = Cut(list(cuts), list(cuts.values())).pieces()
        by_sentence = dict(zip(sentences, self._selector.verdicts(sentences), strict=True))
        results = (
            _joined(line, own, by_sentence, self.request.wanted) for line, own in cuts.items()
        )
        mended = {r.source: Verdict(dict(r.choices), r.reason) for r in results if r.choices}
        return [mended.get(line, verdict) for line, verdict in zip(lines, verdicts, strict=True)]

    def _split(self, text: str) -> list[Span]:
        engine, protected = self.engine, self.request.protected
        if protected is None:
            return split(text, engine.fits, math.inf, [])
        return split(text, engine.fits, engine.passage_characters, protected.exact_spans(text))


def _joined(source: str, spans: list[Span], outcomes: Mapping[str, Verdict], n: int) -> Rewrite:
    """Choice k has each piece's kth rewrite, or else its last, and their mean score."""
    pieces = [source[start:end] for start, end in spans]
    ranked = [[*outcomes[piece].scores.items()] for piece in pieces]
    choices = []
    for rank in range(n * any(ranked)):
        picks = [own[min(rank, len(own) - 1)] if own else None for own in ranked]
        texts = [pick[0] if pick else piece for piece, pick in zip(pieces, picks, strict=True)]
        choices.append(Choice(spliced(source, spans, texts), fmean(p[1] for p in picks if p)))
    reasons = (outcomes[piece].reason for piece in pieces if outcomes[piece].reason)
    text = choices[0].text if choices else source
    if text != source:  # a sentence that needed no change leaves nothing half done
        reasons = (reason for reason in reasons if reason != ALREADY_THERE)
    return result_of(source, text, next(reasons, "" if pieces else NO_WORDS), choices)
