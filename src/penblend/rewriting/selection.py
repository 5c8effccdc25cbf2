"""The one place where a candidate is accepted or refused, or its source goes to the next stage."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

from penblend.checks.checks import fault, misses_length
from penblend.checks.ranker import Assessment, CandidateSet
from penblend.corpus.styles.controls import measured_only
from penblend.protocols import Candidate, Engine, Proposal, Refusal, Request, Source, Stage
from penblend.text.faults import Fault, Kind
from penblend.text.folding import Folding
from penblend.text.protected import Protected


class Verdict(NamedTuple):
    """A source's rewrites with their scores, best first, and why they are doubted, or lacking."""

    scores: dict[str, float]
    fault: Fault | None = None


@dataclass
class _Pool:
    """What the stages so far have proposed for one source."""

    source: str
    # Two proposers' log probabilities do not compare, so each counts from its own best.
    logprobs: dict[str, float] = field(default_factory=dict)
    reserve: dict[str, float] = field(default_factory=dict)  # of which a proposer was unsure
    fallbacks: set[str] = field(default_factory=set)  # those of the reserve that were called up
    assessments: dict[str, Assessment] = field(default_factory=dict)
    fault: Fault | None = None  # a proposer's, for giving no candidate

    def add(self, proposal: Proposal, stage: Stage) -> None:
        self.fault = self.fault or proposal.fault
        for text, logprob in proposal.candidates:
            text = stage.finish(self.source, text) if stage.finish else text
            kept = self.logprobs if logprob >= stage.min_logprob else self.reserve
            relative = logprob - proposal.candidates[0].logprob
            kept[text] = max(relative, kept.get(text, relative))

    def call_up_reserve(self) -> None:
        self.fallbacks = self.reserve.keys() - self.logprobs.keys()
        self.logprobs |= {t: own for t, own in self.reserve.items() if t in self.fallbacks}

    def unchecked(self) -> list[str]:
        return [text for text in self.logprobs if text not in self.assessments]

    def sound(self) -> list[str]:
        return [text for text, own in self.assessments.items() if not own.fault]

    def is_settled(self, wanted: int) -> bool:
        sound = self.sound()
        return len(sound) >= wanted and not all(self.assessments[text].doubt for text in sound)

    def refusal(self) -> Refusal | None:
        """Return the first candidate that was found wanting."""
        faults = ((text, own.fault or own.doubt) for text, own in self.assessments.items())
        return next((Refusal(text, fault) for text, fault in faults if fault), None)

    def verdict(self) -> Verdict:
        if not (ranked := sorted(self.sound(), key=self._rank)):
            refusal = self.refusal()
            return Verdict({}, refusal.fault if refusal else self.fault or Fault(Kind.NO_CHANGE))
        scores = accumulate((self.assessments[text].score for text in ranked), min)
        doubt = self.assessments[ranked[0]].doubt or (
            Fault(Kind.UNSURE) if ranked[0] in self.fallbacks else None
        )
        return Verdict(dict(zip(ranked, scores, strict=True)), doubt)

    def _rank(self, text: str) -> tuple[bool, bool, float]:
        own = self.assessments[text]
        return text in self.fallbacks, bool(own.doubt), -own.score


class Selector:
    """It asks each stage in turn, about only those sources that have no good candidate yet."""

    def __init__(self, engine: Engine, request: Request) -> None:
        self._request, self._fits, config = request, engine.fits, engine.config
        self._stages, self._ranker = engine.stages(request), engine.ranker(request)
        self._folding = Folding(
            config.lower_cased,
            config.tokenised,
            request.protected or Protected(),
            config.uncapitalised,
        )

    def verdicts(self, sources: Sequence[str]) -> list[Verdict]:
        """Give the verdict on each source, which is one line that fits the engine."""
        if not sources:
            return []
        request = self._request
        keeps_style = request.origin == request.target.style and not request.target.is_blend
        if keeps_style and not request.options.paraphrase:
            return [Verdict({}, Fault(Kind.ALREADY_THERE)) for _ in sources]
        if request.protected is None:
            proposals = self._stages[0].propose(list(map(Source, sources)))
            return list(map(_unchecked, sources, proposals))
        pending = pools = list(map(_Pool, sources))
        for stage in self._stages:
            if not pending:
                break
            for pool, proposal in zip(pending, self._proposals(stage, pending), strict=True):
                pool.add(proposal, stage)
            for most in (request.options.n, None) if stage.in_order else (None,):
                self._assess(pending, most)
                pending = [pool for pool in pending if not pool.is_settled(request.options.n)]
        for pool in pending:
            if len(pool.sound()) < request.options.n:
                pool.call_up_reserve()
        self._assess(pending)
        return [pool.verdict() for pool in pools]

    def _proposals(self, stage: Stage, pools: Sequence[_Pool]) -> list[Proposal]:
        sources = [Source(pool.source, pool.refusal()) for pool in pools]
        if not stage.folded:
            return stage.propose(sources)
        forms = [source._replace(text=self._folded(source.text)) for source in sources]
        proposals = stage.propose(forms)
        return [
            own if form == source else own._replace(candidates=self._unfolded(source.text, own))
            for source, form, own in zip(sources, forms, proposals, strict=True)
        ]

    def _folded(self, source: str) -> str:
        form = self._folding.fold(source)
        return form if form == source or self._fits(form) else source

    def _unfolded(self, source: str, proposal: Proposal) -> list[Candidate]:
        return [Candidate(self._folding.unfold(source, t), p) for t, p in proposal.candidates]

    def _assess(self, pools: Sequence[_Pool], most: int | None = None) -> None:
        """Check each pool's new candidates, or only the first `most` of them."""
        pools = [pool for pool in pools if pool.unchecked()]
        protected, sets = self._request.protected, []
        assert protected is not None
        adds = self._ranker is not None and "addition" in self._ranker.free
        for pool in pools:
            faults = {t: fault(pool.source, t, protected, adds) for t in pool.unchecked()[:most]}
            pool.assessments |= {t: Assessment(pool.logprobs[t], why) for t, why in faults.items()}
            sound = {text: pool.logprobs[text] for text, why in faults.items() if not why}
            sets.append(CandidateSet(pool.source, sound))
        if self._ranker and sets:
            for pool, assessments in zip(pools, self._ranker.assess(sets), strict=True):
                pool.assessments |= assessments
        if length := measured_only(self._request.target.attributes).get("length"):
            for pool in pools:
                for text in pool.sound():
                    if misses_length(pool.source, text, length):
                        pool.assessments[text] = pool.assessments[text]._replace(
                            doubt=Fault(Kind.WRONG_LENGTH)
                        )


def _unchecked(source: str, proposal: Proposal) -> Verdict:
    """Take the first candidate, as a plain pass does."""
    texts = [text for text, _ in proposal.candidates[:1] if text != source]
    return Verdict({texts[0]: 0}) if texts else Verdict({}, proposal.fault or Fault(Kind.NO_CHANGE))
