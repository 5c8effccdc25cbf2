"""From the recipe `fluent` and labelled sentences to a model that is ready for its first step."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

from penblend.config import Run
from penblend.corpus.corpus import Corpus
from penblend.engines.pretrained.engine import open_base
from penblend.engines.pretrained.styled.config import USUAL_BASE, StyledConfig, StyledSettings
from penblend.engines.pretrained.styled.engine import StyledEngine
from penblend.engines.pretrained.styled.examples import has_an_order
from penblend.engines.pretrained.styled.trainable import StyledTrainable
from penblend.engines.pretrained.training.tuning import opened_for
from penblend.engines.pretrained.writing.engine import check_causal
from penblend.engines.protocols import Engine
from penblend.extras import require_extra


@dataclass(frozen=True)
class StyledPlan:
    recipe: str
    settings: StyledSettings
    base: str
    learns_attributes = False

    @classmethod
    def of_recipe(cls, recipe: str, overrides: Mapping[str, Any], base: str | None) -> Self:
        require_extra("fluent")
        return cls(recipe, StyledSettings.parse(overrides, "Bad setting"), base or USUAL_BASE)

    def start(self, corpus: Corpus, run: Run, deadline: float, device: str) -> StyledTrainable:
        model, prompts, fields = opened_for(corpus, self.base)
        check_causal(prompts, self.base, USUAL_BASE)
        ordered = has_an_order(corpus)
        config = StyledConfig(
            **fields, recipe=self.recipe, settings=self.settings, run=run, ordered=ordered
        )
        return StyledTrainable(config, model, prompts, corpus, device)

    def resume(self, corpus: Corpus, engine: Engine, device: str) -> StyledTrainable:
        saved = cast(StyledEngine, engine)
        del saved.sampler  # its memory is needed
        model, prompts = open_base(saved.config.base.name, saved.config.base.revision)
        trainable = StyledTrainable(saved.config, model, prompts, corpus, device)
        for name, weight in trainable.engine.weights.items():
            weight.data.copy_(saved.weights[name])
        trainable.engine.prefix.load_state_dict(saved.prefix.state_dict())
        return trainable
