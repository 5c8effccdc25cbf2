"""From the recipe `bottleneck` and any sentences to a model that is ready for its first step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

from penblend.config import Run
from penblend.corpus.corpus import Corpus
from penblend.engines.pretrained import adapters
from penblend.engines.pretrained.bottleneck.config import (
    USUAL_BASE,
    BottleneckConfig,
    BottleneckSettings,
)
from penblend.engines.pretrained.bottleneck.engine import BottleneckEngine
from penblend.engines.pretrained.bottleneck.trainable import BottleneckTrainable
from penblend.engines.pretrained.engine import open_base
from penblend.engines.pretrained.training.tuning import opened_for
from penblend.engines.protocols import Engine
from penblend.errors import PenblendError
from penblend.extras import require_extra


@dataclass(frozen=True)
class BottleneckPlan:
    recipe: str
    settings: BottleneckSettings
    base: str
    learns_attributes = False

    @classmethod
    def of_recipe(cls, recipe: str, overrides: Mapping[str, Any], base: str | None) -> Self:
        require_extra("fluent")
        return cls(recipe, BottleneckSettings.parse(overrides, "Bad setting"), base or USUAL_BASE)

    def start(self, corpus: Corpus, run: Run, deadline: float, device: str) -> BottleneckTrainable:
        model, prompts, fields = opened_for(corpus, self.base)
        if not prompts.causal:
            raise PenblendError(f"{self.recipe} needs a causal base, such as {USUAL_BASE}.")
        config = BottleneckConfig(**fields, recipe=self.recipe, settings=self.settings, run=run)
        return BottleneckTrainable(config, model, prompts, corpus, device)

    def resume(self, corpus: Corpus, engine: Engine, device: str) -> BottleneckTrainable:
        saved = cast(BottleneckEngine, engine)
        del saved.vectors  # its memory is needed
        model, prompts = open_base(saved.config.base.name, saved.config.base.revision)
        trainable = BottleneckTrainable(saved.config, model, prompts, corpus, device)
        adapters.restore(trainable.engine.weights, saved.weights)
        trainable.engine.bridge.load_state_dict(saved.bridge.state_dict())
        return trainable
