"""The one place where a candidate is accepted or refused, or its source goes to the next stage."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from penblend.checks.guards import misses_length
from penblend.corpus.styles.controls import measured_only
from penblend.protocols import (
    Assessment,
    Candidate,
    CandidateSet,
    Engine,
    Proposal,
    Refusal,
    Request,
    Source,
    Stage,
)
from penblend.rewriting.results import NEEDS_NO_CHANGE
from penblend.text.context import Context
from penblend.text.faults import Fault, Kind, kind_of
from penblend.text.folding import Folding
from penblend.text.glossary import Glossary
from penblend.text.protected import Protected
from penblend.text.sentences import sentence_spans

_SURPLUS = Kind.COMMENTARY, Kind.ANSWERED, Kind.ADDED  # which a candidate's parts may lack
_LABEL = re.compile(r"[^:]*:\s+")


class Verdict(NamedTuple):
    """A source's rewrites with their scores, best first, and why they need reading, or lack."""

    scores: dict[str, float]
    fault: Fault | None = None


@dataclass
class _Pool:
    """What the stages so far have proposed for one source."""

    source: str
    context: Context
    # Two proposers' log probabilities do not compare, so each counts from its best.
    logprobs: dict[str, float] = field(default_factory=dict)
    reserve: dict[str, float] = field(default_factory=dict)  # of which a proposer was unsure
    fallbacks: set[str] = field(default_factory=set)  # those of the reserve that were called up
    assessments: dict[str, Assessment] = field(default_factory=dict)
    trimmed: set[str] = field(default_factory=set)  # candidates that were cut down, and their parts
    fault: Fault | None = None  # a proposer's, for giving no candidate

    def add(self, proposal: Proposal, stage: Stage, glossary: Glossary) -> None:
        self.fault = self.fault or proposal.fault
        for text, logprob in proposal.candidates:
            text = glossary.applied(stage.finish(self.source, text) if stage.finish else text)
            kept = self.logprobs if logprob >= stage.min_logprob else self.reserve
            relative = logprob - proposal.candidates[0].logprob
            kept[text] = max(relative, kept.get(text, relative))

    def add_trimmed(self) -> None:
        """Offer the parts of each candidate that says too much."""
        for text, found in self.assessments.items():
            if kind_of(found.fault or found.concern) in _SURPLUS and text not in self.trimmed:
                parts = dict.fromkeys(_parts(text), self.logprobs[text])
                self.trimmed |= {text, *parts}
                self.logprobs |= parts

    def refuse_out_of_place(self) -> None:
        for text in self.unchecked():
            if fault := self.context.fault(self.source, text):
                self.assessments[text] = Assessment(0, fault)

    def call_up_reserve(self) -> None:
        self.fallbacks = self.reserve.keys() - self.logprobs.keys()
        self.logprobs |= {t: logprob for t, logprob in self.reserve.items() if t in self.fallbacks}

    def unchecked(self) -> list[str]:
        return [text for text in self.logprobs if text not in self.assessments]

    def sound(self) -> list[str]:
        return [text for text, found in self.assessments.items() if not found.fault]

    def is_settled(self, wanted: int) -> bool:
        return self._needs_no_change() or (len(self.sound()) >= wanted and self._has_trusted())

    def refusal(self) -> Refusal | None:
        """Return the first candidate that was found wanting."""
        faults = ((text, found.fault or found.concern) for text, found in self.assessments.items())
        return next((Refusal(text, fault) for text, fault in faults if fault), None)

    def verdict(self) -> Verdict:
        if self._needs_no_change():
            return Verdict({}, self.assessments[self.source].fault)
        if not (ranked := sorted(self.sound(), key=self._rank)):
            refusal = self.refusal()
            return Verdict({}, refusal.fault if refusal else self.fault or Fault(Kind.NO_CHANGE))
        scores = accumulate((self.assessments[text].score for text in ranked), min)
        unsure = Fault(Kind.UNSURE) if ranked[0] in self.fallbacks else None
        concern = self.assessments[ranked[0]].concern or unsure
        return Verdict(dict(zip(ranked, scores, strict=True)), concern)

    def _has_trusted(self) -> bool:
        return not all(self.assessments[text].concern for text in self.sound())

    def _needs_no_change(self) -> bool:
        copy = self.assessments.get(self.source)
        return bool(copy and kind_of(copy.fault) in NEEDS_NO_CHANGE and not self._has_trusted())

    def _rank(self, text: str) -> tuple[bool, bool, float]:
        found = self.assessments[text]
        return text in self.fallbacks, bool(found.concern), -found.score


class Selector:
    """It asks each stage in turn, about only those sources that have no good candidate yet."""

    def __init__(self, engine: Engine, request: Request) -> None:
        self._request, self._fits, config = request, engine.fits, engine.config
        self._stages = engine.stages(request)
        self._judge = engine.judge(request) if request.protected else None
        self._folding = Folding(
            config.lower_cased,
            config.tokenised,
            request.protected or Protected(),
            config.uncapitalised,
        )

    def verdicts(self, sources: Sequence[str], contexts: Sequence[Context]) -> list[Verdict]:
        """Give the verdict on each source, which is one line that fits the engine."""
        if not sources:
            return []
        request = self._request
        keeps_style = request.origin == request.target.style and not request.target.is_blend
        if keeps_style and not request.options.paraphrase:
            return [Verdict({}, Fault(Kind.ALREADY_THERE)) for _ in sources]
        if self._judge is None:
            proposals = self._stages[0].propose(list(map(Source, sources)))
            return list(map(_unchecked, sources, proposals))
        screened = zip(sources, contexts, self._judge.screen(sources), strict=True)
        pools = [_Pool(text, around.of(text), fault=fault) for text, around, fault in screened]
        self._fill([pool for pool in pools if not pool.fault], request.options.n)
        return [pool.verdict() for pool in pools]

    def _fill(self, pending: list[_Pool], wanted: int) -> None:
        for stage in self._stages:
            if not pending:
                break
            for pool, proposal in zip(pending, self._proposals(stage, pending), strict=True):
                pool.add(proposal, stage, self._request.glossary)
            for most in (wanted, None) if stage.in_order else (None,):
                self._assess(pending, most)
                pending = [pool for pool in pending if not pool.is_settled(wanted)]
            for pool in pending:
                pool.add_trimmed()
            self._assess(pending)
            pending = [pool for pool in pending if not pool.is_settled(wanted)]
        for pool in pending:
            if len(pool.sound()) < wanted:
                pool.call_up_reserve()
        self._assess(pending)
        for pool in pending:
            if pool.assessments and not pool.sound():  # it may have needed no change at all
                pool.logprobs.setdefault(pool.source, 0)
        self._assess(pending)

    def _proposals(self, stage: Stage, pools: Sequence[_Pool]) -> list[Proposal]:
        sources = [Source(pool.source, pool.refusal(), pool.context) for pool in pools]
        if not stage.folded:
            return stage.propose(sources)
        forms = [source._replace(text=self._folded(source.text)) for source in sources]
        return [
            proposal if form == source else self._unfolded(source.text, proposal)
            for source, form, proposal in zip(sources, forms, stage.propose(forms), strict=True)
        ]

    def _folded(self, source: str) -> str:
        form = self._folding.fold(source)
        return form if form == source or self._fits(form) else source

    def _unfolded(self, source: str, proposal: Proposal) -> Proposal:
        candidates = [Candidate(self._folding.unfold(source, t), p) for t, p in proposal.candidates]
        return Proposal(candidates, proposal.fault)

    def _assess(self, pools: Sequence[_Pool], most: int | None = None) -> None:
        """Check each pool's new candidates, or only the first `most` of them."""
        assert self._judge
        for pool in pools:
            pool.refuse_out_of_place()
        pools = [pool for pool in pools if pool.unchecked()]
        sets = [
            CandidateSet(
                pool.source, {text: pool.logprobs[text] for text in pool.unchecked()[:most]}
            )
            for pool in pools
        ]
        length = measured_only(self._request.target.attributes).get("length")
        for pool, assessments in zip(pools, self._judge.assess(sets), strict=True):
            for text, found in assessments.items():
                is_off = length and misses_length(pool.source, text, length)
                pool.assessments[text] = (
                    found._replace(concern=Fault(Kind.WRONG_LENGTH)) if is_off else found
                )


def _parts(text: str) -> Iterator[str]:
    """Yield a text less its last sentence or two, less its first, and less any label."""
    spans = sentence_spans(text)
    yield from (text[:end] for _, end in spans[-3:-1][::-1])
    yield from (text[start:] for start, _ in spans[1:2])
    if label := _LABEL.match(text):
        yield text[label.end() :]


def _unchecked(source: str, proposal: Proposal) -> Verdict:
    """Take the first candidate, as a plain pass does."""
    texts = [text for text, _ in proposal.candidates[:1] if text != source]
    return Verdict({texts[0]: 0}) if texts else Verdict({}, proposal.fault or Fault(Kind.NO_CHANGE))
