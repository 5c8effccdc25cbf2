"""What is to be trained. As much as can be is checked before any data is read."""

import os
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from penblend.corpus.corpus import Corpus
from penblend.engines.bases import download, located
from penblend.engines.protocols import TaughtPlan
from penblend.engines.registry import AnyPlan, plan_of
from penblend.errors import PenblendError, PenblendWarning
from penblend.model import Model, load


@dataclass(frozen=True)
class Design:
    plan: AnyPlan
    init: str  # the fingerprint of any model to start from
    base: str | None  # as a model records it
    download_seconds: float  # which do not count against the run's minutes
    teacher: str | None
    taught: bool
    chosen: frozenset[str]  # the settings that were asked for by name


class Designs:
    """A recipe's design for labelled sentences and for pairs, which may differ in their base."""

    def __init__(
        self,
        recipe: str | None,
        overrides: Mapping[str, Any],
        init: Model | str | os.PathLike[str] | None,
        base: str | os.PathLike[str] | None = None,
        teacher: str | os.PathLike[str] | None = None,
    ) -> None:
        """Refuses bad settings, a missing extra and a base out of reach, if no data could do."""
        start = load(init) if isinstance(init, str | os.PathLike) else init
        self._asked = recipe, overrides, None if base is None else os.fspath(base)
        self._teacher = None if teacher is None else os.fspath(teacher)
        self._start = start._engine if start else None
        try:
            self._located(paired=True)
        except PenblendError as error:
            try:
                self._located(paired=False)
            except PenblendError:
                raise error from None

    def of(self, corpus: Corpus) -> Design:
        began = time.monotonic()
        plan, place = self._located(corpus.paired)
        if place:
            download(*place)
        helpers = plan.helpers(self._teacher) if isinstance(plan, TaughtPlan) else []
        for helper in helpers:
            download(*located(helper))
        if self._teacher and not helpers:
            message = "The teacher is ignored: it serves --recipe fluent on labelled text."
            warnings.warn(message, PenblendWarning, stacklevel=3)
        init = self._start.fingerprint if self._start else ""
        return Design(
            plan,
            init,
            place[0] if place else None,
            time.monotonic() - began,
            self._teacher,
            bool(helpers),
            frozenset(self._asked[1]),
        )

    def _located(self, paired: bool) -> tuple[AnyPlan, tuple[str, str] | None]:
        plan = plan_of(*self._asked, self._start, paired)
        return plan, None if plan.base is None else located(plan.base)
