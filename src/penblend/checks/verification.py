"""Judging any system's rewrites for their meaning, as penblend judges its own."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from penblend.checks.judge import VerifyingJudge
from penblend.checks.models import CheckingModels, ModelNames
from penblend.inference.downloads import ENTAILMENT_MODEL, NAME_FINDER, SENTENCE_ENCODER, pinned
from penblend.protocols import CandidateSet
from penblend.text.faults import Fault, Kind
from penblend.text.limits import MAX_VERIFIED_CHARACTERS
from penblend.text.protected import Protected


class Finding(NamedTuple):
    chance: float  # that the content is kept, which is 0 if an exact guard fails
    fault: Fault | None
    is_refused: bool = False  # rather than marked for review


class Verification:
    """It judges no style, so a copy passes."""

    def __init__(self, device: str = "cpu") -> None:
        names = ModelNames(pinned(SENTENCE_ENCODER), pinned(ENTAILMENT_MODEL), pinned(NAME_FINDER))
        self.models = CheckingModels(names, device)

    @torch.inference_mode()
    def __call__(self, pairs: Sequence[tuple[str, str]], style: str = "") -> list[Finding]:
        """Judge each (source, rewrite). The `style`, in words, says what may rightly change."""
        protected = Protected(quotations=True)
        judge = VerifyingJudge(protected, ["punctuation"], models=self.models, style=style)
        copies = {pair: Finding(1, None) for pair in pairs if pair[0] == pair[1]}
        changed = [pair for pair in dict.fromkeys(pairs) if pair not in copies and _fits(pair)]
        assessed = judge.assess([CandidateSet(source, {text: 0}) for source, text in changed])
        findings = copies | {
            pair: Finding(score, fault or concern, bool(fault))
            for pair, found in zip(changed, assessed, strict=True)
            for score, fault, concern in found.values()
        }
        return [findings.get(pair, Finding(0, Fault(Kind.TOO_LONG))) for pair in pairs]


def _fits(pair: tuple[str, str]) -> bool:
    return max(map(len, pair)) <= MAX_VERIFIED_CHARACTERS
