"""What is to be trained, settled before any data is read."""

import os
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from penblend.engines.bases import download, located
from penblend.engines.protocols import Plan
from penblend.engines.registry import plan_of
from penblend.model import Model, load


@dataclass(frozen=True)
class Design:
    plan: Plan
    init: str  # the fingerprint of any model to start from
    base: str | None  # as a model records it
    download_seconds: float  # which do not count against the run's minutes


def chosen_design(
    recipe: str | None,
    overrides: Mapping[str, Any],
    init: Model | str | os.PathLike[str] | None,
    base: str | os.PathLike[str] | None = None,
) -> Design:
    """Refuses bad settings, a missing extra and a base that is out of reach."""
    start = load(init) if isinstance(init, str | os.PathLike) else init
    plan = plan_of(
        recipe,
        overrides,
        None if base is None else os.fspath(base),
        start._engine if start else None,
    )
    began, name = time.monotonic(), None
    if plan.base is not None:
        name, revision = located(plan.base)
        download(name, revision)
    return Design(plan, start.fingerprint if start else "", name, time.monotonic() - began)
