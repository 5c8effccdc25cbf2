"""What is to be trained. As much as can be is checked before any data is read."""

import logging
import os
import time
import warnings
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from penblend.api.model import Model, load
from penblend.api.registry import plan_of
from penblend.corpus.corpus import Corpus
from penblend.errors import PenblendError, PenblendWarning
from penblend.inference.devices import Device, chosen_device
from penblend.inference.downloads import download
from penblend.inference.endpoint import is_url
from penblend.storage.config import Run
from penblend.training.plan import Plan

DEFAULT_MINUTES = 10

_log = logging.getLogger("penblend")


class Design(NamedTuple):
    """It says all that one run is to do."""

    plan: Plan
    corpus: Corpus  # with only what the plan can use
    run: Run
    output: Path | None
    resume: bool
    device: str
    glossary: Mapping[str, str] = {}

    def prepare(self) -> float:
        """Say what will be done and download what it needs. Return the seconds that this took."""
        began, plan, run = time.monotonic(), self.plan, self.run
        needed = plan.downloads()
        if summary := plan.summary():
            _log.info("%s", summary)
        if plan.trains and (run.minutes or not run.steps):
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
        self._init = start.fingerprint if start else ""
        self._teacher = None if teacher is None else os.fspath(teacher)
        base = None if base is None else os.fspath(base)
        planner = start._planner() if start else plan_of
        self._plan_for = partial(planner, recipe, overrides, base, self._teacher)
        self._plan_for(Corpus({}))

    def design(
        self,
        corpus: Corpus,
        descriptions: Mapping[str, str],
        run: Run,
        output: Path | None,
        resume: bool,
        device: Device,
    ) -> Design:
        """Suit the plan to the corpus and to the time, or refuse them."""
        if resume and output is None:
            raise PenblendError("To resume, give the interrupted run's folder as `output`.")
        described = corpus.described(descriptions)
        plan = self._plan_for(described)
        if plan.trains:
            corpus.check_trainable()
        else:  # a description can then stand for a style's sentences
            (corpus := described).check_trainable(fewest=0)
        corpus, place = self._usable(plan, corpus, described.descriptions), chosen_device(device)
        if place == "cpu" and not resume:
            plan = plan.within(run.deadline(0, DEFAULT_MINUTES))
        run = run.model_copy(update={"init": self._init})
        return Design(plan, corpus, run, output, resume, place)

    def _usable(self, plan: Plan, corpus: Corpus, descriptions: Mapping[str, str]) -> Corpus:
        """Keep what the plan can use, and warn of the rest."""
        ignored, styles = [], corpus.styles if plan.takes_chat_model else []
        usable = {style: text for style, text in descriptions.items() if style in styles}
        if len(usable) < len(descriptions):
            ignored.append("Some descriptions are ignored: this recipe cannot use them.")
        if corpus.attributes and not plan.learns_attributes:
            ignored.append("The attributes are ignored: only --recipe fluent learns them.")
            corpus = replace(corpus, attributes={})
        if self._teacher and not plan.takes_chat_model:
            ignored.append("The teacher is ignored: this recipe uses no chat model.")
        elif self._teacher and is_url(self._teacher) and not plan.asks_teacher:
            ignored.append(
                "The server is not needed for this training, and no model saves a URL. Give it "
                "to rewrite and generate, as --server."
            )
        for message in ignored:
            warnings.warn(message, PenblendWarning, stacklevel=4)
        return replace(corpus, descriptions=usable)
