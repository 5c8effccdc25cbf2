"""Rewriting whole texts: they are cut into pieces, each is rewritten, and all are joined."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import torch

from penblend.corpus.styles.target import Controls
from penblend.protocols import Engine, Request
from penblend.rewriting.results import NEEDS_NO_CHANGE, Choice, Rewrite, distinct_choices, result_of
from penblend.rewriting.selection import Selector, Verdict
from penblend.rewriting.splitting import on_its_lines, on_one_line, split
from penblend.text.context import Context, terms_of
from penblend.text.faults import Fault, Kind, kind_of
from penblend.text.sentences import Span, spliced

_PIECES_AT_ONCE = 2048


class Cut(NamedTuple):
    """It holds texts, and where in each its pieces are."""

    texts: Sequence[str]
    spans: list[list[Span]]

    def pieces(self) -> list[str]:
        """List each different piece once."""
        placed = zip(self.texts, self.spans, strict=True)
        return list(dict.fromkeys(text[a:b] for text, spans in placed for a, b in spans))


class Rewriting:
    """`of` does it all. A server or a job takes the three steps itself, a few pieces at a time."""

    def __init__(self, engine: Engine, request: Request) -> None:
        self.engine, self.request, self._selector = engine, request, Selector(engine, request)

    def with_controls(self, controls: Controls) -> "Rewriting":
        """Add the checked controls of a table's row to the request's."""
        if not controls:
            return self
        target = self.request.target
        target = replace(target, attributes={**target.attributes, **controls})
        return Rewriting(self.engine, replace(self.request, target=target))

    def prepare(self, texts: Iterable[str], rows: Sequence[Controls] = ()) -> None:
        """Download all that these texts need. Of a table's `rows`, the barest needs the most."""
        if self.request.options.strength:
            request = self.with_controls(min(rows, key=len, default={})).request
            self.engine.prepare(request, texts)

    def of(self, texts: Sequence[str]) -> list[Rewrite]:
        pieces, outcomes = (cut := self.cut(texts)).pieces(), []
        contexts = self.contexts(cut)
        for start in range(0, len(pieces), _PIECES_AT_ONCE):
            outcomes += self.outcomes(pieces[start : start + _PIECES_AT_ONCE], contexts)
        return self.joined(cut, outcomes)

    def cut(self, texts: Sequence[str]) -> Cut:
        return Cut(
            texts, [self._split(text) if self.request.options.strength else [] for text in texts]
        )

    def contexts(self, cut: Cut, around: Context | None = None) -> dict[str, Context]:
        """Give the pieces their contexts. A text with none `around` it is a document itself."""
        options, found = self.request.options, dict[str, Context]()
        if not self.engine.config.reads_context or options.proofread or options.paraphrase:
            return found
        for text, spans in zip(*cut, strict=True):
            pieces = [text[start:end] for start, end in spans]
            context = around or Context(terms=terms_of(pieces) if len(pieces) > 1 else ())
            for count, piece in enumerate(pieces, 1):
                goes_on = context.goes_on or count < len(pieces)
                found.setdefault(piece, context._replace(goes_on=goes_on))
                context = context.after(piece)
        return {piece: context for piece, context in found.items() if any(context)}

    @torch.inference_mode()
    def outcomes(
        self, pieces: Sequence[str], contexts: Mapping[str, Context] | None = None
    ) -> list[Verdict]:
        """Give the verdict on each piece. One that comes twice is rewritten once."""
        lines = {piece: on_one_line(piece) for piece in pieces}
        sources = list(map(self.request.glossary.applied, lines.values()))
        around = [(contexts or {}).get(piece, Context()) for piece in lines]
        found = self._by_sentence_where_refused(
            sources, around, self._selector.verdicts(sources, around)
        )
        verdicts = map(_at_least, lines.values(), sources, found)
        by_piece = {
            piece: Verdict({on_its_lines(piece, text): s for text, s in scores.items()}, fault)
            for piece, (scores, fault) in zip(lines, verdicts, strict=True)
        }
        return [by_piece[piece] for piece in pieces]

    def verdicts(self, cut: Cut, outcomes: Sequence[Verdict]) -> list[Verdict]:
        """Join the verdicts on the pieces into one for each text."""
        if not self.request.options.strength:
            return [Verdict({}, Fault(Kind.NO_STRENGTH)) for _ in cut.texts]
        by_piece, wanted = dict(zip(cut.pieces(), outcomes, strict=True)), self.request.options.n
        return [_joined(text, spans, by_piece, wanted) for text, spans in zip(*cut, strict=True)]

    def joined(self, cut: Cut, outcomes: Sequence[Verdict]) -> list[Rewrite]:
        verdicts = zip(cut.texts, self.verdicts(cut, outcomes), strict=True)
        return [result_of(text, scores.items(), fault) for text, (scores, fault) in verdicts]

    def _by_sentence_where_refused(
        self, lines: Sequence[str], contexts: Sequence[Context], verdicts: Sequence[Verdict]
    ) -> list[Verdict]:
        """Try a refused paragraph again by its sentences, so that one fault does not cost all."""
        protected = self.request.protected
        cuts, sentences = dict[str, list[Span]](), dict[str, Context]()
        for line, context, (scores, fault) in zip(lines, contexts, verdicts, strict=True):
            if protected and not scores and kind_of(fault) not in NEEDS_NO_CHANGE:
                spans = split(line, self.engine.fits, 0, protected.exact_spans(line))
                if len(spans) > 1:
                    cuts[line], cut = spans, Cut([line], [spans])
                    sentences |= dict.fromkeys(cut.pieces(), context) | self.contexts(cut, context)
        found = self._selector.verdicts(list(sentences), list(sentences.values()))
        by_sentence = dict(zip(sentences, found, strict=True))
        wanted = self.request.options.n
        joined = {line: _joined(line, spans, by_sentence, wanted) for line, spans in cuts.items()}
        mended = {line: verdict for line, verdict in joined.items() if verdict.scores}
        return [mended.get(line, verdict) for line, verdict in zip(lines, verdicts, strict=True)]

    def _split(self, text: str) -> list[Span]:
        engine, protected = self.engine, self.request.protected
        if protected is None:
            return split(text, engine.fits, math.inf, [])
        return split(text, engine.fits, engine.passage_characters, protected.exact_spans(text))


def _at_least(line: str, glossed: str, verdict: Verdict) -> Verdict:
    """Where a line has no rewrite, give it with only the glossary's changes."""
    if verdict.scores or glossed == line:
        return verdict
    is_done = kind_of(verdict.fault) in NEEDS_NO_CHANGE
    return Verdict({glossed: 0}, None if is_done else Fault(Kind.ONLY_GLOSSED))


def _joined(source: str, spans: list[Span], outcomes: Mapping[str, Verdict], n: int) -> Verdict:
    """Choice k has each piece's kth rewrite, or else its last, and their mean score."""
    pieces = [source[start:end] for start, end in spans]
    ranked = [[*outcomes[piece].scores.items()] for piece in pieces]
    choices = []
    for rank in range(n * any(ranked)):
        picks = [found[min(rank, len(found) - 1)] if found else None for found in ranked]
        texts = [pick[0] if pick else piece for piece, pick in zip(pieces, picks, strict=True)]
        choices.append(Choice(spliced(source, spans, texts), fmean(p[1] for p in picks if p)))
    faults = [fault for piece in pieces if (fault := outcomes[piece].fault)]
    if not choices or choices[0].text == source:
        return Verdict({}, next(iter(faults), None) if pieces else Fault(Kind.NO_WORDS))
    unfinished = (fault for fault in faults if fault.kind not in NEEDS_NO_CHANGE)
    return Verdict(dict(distinct_choices(source, choices)), next(unfinished, None))
