"""From the recipe `bottleneck` to a plan for fine-tuning."""

from collections.abc import Mapping
from typing import Any

from penblend.emb2emb.bottleneck.config import RECIPE, USUAL_BASE, BottleneckSettings
from penblend.emb2emb.bottleneck.task import BottleneckTask
from penblend.inference.downloads import pinned
from penblend.training.finetuning.trainer import FineTuningPlan


def bottleneck_plan(overrides: Mapping[str, Any], base: str | None) -> FineTuningPlan:
    """Check the settings, and find the base."""
    settings = BottleneckSettings.parse(overrides, "Bad setting")
    return FineTuningPlan(RECIPE, settings, pinned(base or USUAL_BASE), BottleneckTask)
