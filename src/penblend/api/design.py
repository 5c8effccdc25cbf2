"""What is to be trained. As much as can be is checked before any data is read."""

import logging
import os
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

from penblend.api.model import Model, load
from penblend.api.registry import plan_of
from penblend.corpus.corpus import Corpus
from penblend.errors import PenblendWarning
from penblend.inference.downloads import download
from penblend.inference.endpoint import is_url
from penblend.storage.config import Run
from penblend.training.protocols import TaughtPlan, TrainedPlan
from penblend.training.workers import Device, chosen_device

DEFAULT_MINUTES = 10

_log = logging.getLogger("penblend")


@dataclass(frozen=True)
class Design:
    plan: TrainedPlan | TaughtPlan
    corpus: Corpus  # with only what the plan can use
    init: str  # the fingerprint of any model to start from

    def within(self, run: Run, device: Device, resume: bool = False) -> Self:
        """Take a quicker plan, if a CPU could not even start this one in the run's time."""
        if resume or not isinstance(self.plan, TaughtPlan) or chosen_device(device) != "cpu":
            return self
        return replace(self, plan=self.plan.within(run.deadline(0, DEFAULT_MINUTES), self.corpus))

    def prepare(self, run: Run) -> float:
        """Say what will be done and download what it needs. Return the seconds that this took."""
        began, plan = time.monotonic(), self.plan
        needed = [plan.base] if plan.base else []
        if isinstance(plan, TaughtPlan):
            needed += plan.downloads(self.corpus)
            _log.info("%s", plan.summary(self.corpus))
        if (plan.base or not isinstance(plan, TaughtPlan)) and (run.minutes or not run.steps):
            _log.info("Training takes at most %g minutes.", run.minutes or DEFAULT_MINUTES)
        for model in needed:
            download(model)
        return time.monotonic() - began


class Designer:
    """It refuses a bad recipe, a bad setting and a base that is out of reach, with no data."""

    def __init__(
        self,
        recipe: str | None,
        overrides: Mapping[str, Any],
        init: Model | str | os.PathLike[str] | None = None,
        base: str | os.PathLike[str] | None = None,
        teacher: str | os.PathLike[str] | None = None,
    ) -> None:
        start = load(init) if isinstance(init, str | os.PathLike) else init
        self._start = start._engine if start else None
        self._teacher = None if teacher is None else os.fspath(teacher)
        base = None if base is None else os.fspath(base)
        self._asked = recipe, overrides, base, self._teacher, self._start
        plan_of(*self._asked, Corpus({}))

    def design(self, corpus: Corpus, descriptions: Mapping[str, str]) -> Design:
        """Suit the plan to the corpus, or refuse the corpus."""
        described = corpus.described(descriptions)
        plan = plan_of(*self._asked, described)
        if isinstance(plan, TaughtPlan) and plan.base is None:
            (corpus := described).check_trainable(fewest=0)
        else:
            corpus.check_trainable()
        init = self._start.fingerprint if self._start else ""
        return Design(plan, self._usable(plan, corpus, descriptions), init)

    def _usable(
        self, plan: TrainedPlan | TaughtPlan, corpus: Corpus, descriptions: Mapping[str, str]
    ) -> Corpus:
        """Keep what the plan can use, and warn of the rest."""
        is_taught, ignored = isinstance(plan, TaughtPlan), []
        known = corpus.described(descriptions).descriptions
        usable = {
            style: text for style, text in known.items() if is_taught and style in corpus.texts
        }
        if len(usable) < len(known):
            ignored.append("Some descriptions are ignored: this recipe cannot use them.")
        if corpus.attributes and not plan.learns_attributes:
            ignored.append("The attributes are ignored: only --recipe fluent learns them.")
            corpus = replace(corpus, attributes={})
        asks_teacher = isinstance(plan, TaughtPlan) and plan.asks_teacher(corpus)
        if self._teacher and not is_taught:
            ignored.append("The teacher is ignored: this recipe uses no chat model.")
        elif self._teacher and is_url(self._teacher) and not asks_teacher:
            ignored.append(
                "The server is not needed for this training, and no model saves a URL. Give it "
                "to rewrite and generate, as --server."
            )
        for message in ignored:
            warnings.warn(message, PenblendWarning, stacklevel=4)
        return replace(corpus, descriptions=usable)
