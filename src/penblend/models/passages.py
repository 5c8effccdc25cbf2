"""Rewriting whole texts: cut into sentences that look like the corpus's, and joined again."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from penblend.data.folding import Folding
from penblend.data.sentences import Span, spliced
from penblend.models.rewriter import Outcome, Rewriter
from penblend.models.screening import fault


@dataclass(frozen=True)
class Rewrite:
    """`reason` says why the text, or some sentence of it, is unchanged; otherwise it is empty."""

    source: str
    text: str
    status: Literal["rewritten", "unchanged"]
    reason: str = ""


def rewrite_passages(rewriter: Rewriter, texts: Sequence[str]) -> list[Rewrite]:
    if not rewriter.search.strength:
        return [Rewrite(text, text, "unchanged", "the strength is 0") for text in texts]
    spans = [_pieces(rewriter, text) for text in texts]
    cut = (text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own)
    different = list(dict.fromkeys(cut))
    outcomes = dict(zip(different, _outcomes(rewriter, different), strict=True))
    return [_joined(text, own, outcomes) for text, own in zip(texts, spans, strict=True)]


def _pieces(rewriter: Rewriter, text: str) -> list[Span]:
    spans = rewriter.coder.spans(text, by_sentence=rewriter.protected is not None)
    return [(start, end) for start, end in spans if any(map(str.isalpha, text[start:end]))]


def _outcomes(rewriter: Rewriter, sources: list[str]) -> list[Outcome]:
    coder, protected = rewriter.coder, rewriter.protected
    if protected is None:
        return rewriter.rewrite(sources)
    folding = Folding(coder.config.lower_cased, coder.config.tokenised, protected)
    forms = [
        form if form == source or coder.fits(form) else source
        for source, form in zip(sources, map(folding.fold, sources), strict=True)
    ]
    outcomes = []
    for source, form, (text, reason) in zip(sources, forms, rewriter.rewrite(forms), strict=True):
        if form != source and not reason:
            text = folding.unfold(source, text)
            reason = fault(source, text, protected)
        outcomes.append(Outcome(source if reason else text, reason))
    return outcomes


def _joined(source: str, spans: list[Span], outcomes: dict[str, Outcome]) -> Rewrite:
    pieces = [source[start:end] for start, end in spans]
    text = spliced(source, spans, [outcomes[piece].text for piece in pieces])
    reasons = (outcomes[piece].reason for piece in pieces if outcomes[piece].text == piece)
    reason = next(reasons, "" if pieces else "it has no words")
    return Rewrite(source, text, "unchanged" if text == source else "rewritten", reason)
