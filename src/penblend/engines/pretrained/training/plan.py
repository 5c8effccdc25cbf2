"""From the recipe `fluent` and pairs to a model that is ready for its first step."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self, cast

import numpy as np
from rapidfuzz.distance import Indel

from penblend.config import Run
from penblend.corpus.corpus import Corpus
from penblend.engines.judging.by_words import judging_fields
from penblend.engines.pretrained import adapters
from penblend.engines.pretrained.config import USUAL_BASE, FluentSettings, PretrainedConfig
from penblend.engines.pretrained.engine import PretrainedEngine, open_base
from penblend.engines.pretrained.training.trainable import PretrainedTrainable
from penblend.engines.pretrained.training.tuning import opened_for
from penblend.engines.protocols import Engine
from penblend.extras import require_extra
from penblend.text.sentences import sentence_spans

_SAMPLE, _OFTEN, _NEARLY_ALL = 2000, 0.05, 0.99


@dataclass(frozen=True)
class PretrainedPlan:
    recipe: str
    settings: FluentSettings
    base: str
    learns_attributes = True

    @classmethod
    def of_recipe(cls, recipe: str, overrides: Mapping[str, Any], base: str | None) -> Self:
        require_extra("fluent")
        return cls(recipe, FluentSettings.parse(overrides, "Bad setting"), base or USUAL_BASE)

    def start(self, corpus: Corpus, run: Run, deadline: float, device: str) -> PretrainedTrainable:
        model, prompts, fields = opened_for(corpus, self.base)
        config = PretrainedConfig(
            **fields,
            **judging_fields(corpus),
            recipe=self.recipe,
            settings=self.settings,
            run=run,
            attributes=tuple(corpus.attributes),
            combinations=_combinations(corpus),
            passage_characters=_passage_characters(corpus),
        )
        return PretrainedTrainable(config, model, prompts, corpus, device)

    def resume(self, corpus: Corpus, engine: Engine, device: str) -> PretrainedTrainable:
        saved = cast(PretrainedEngine, engine)
        del saved.runtime  # its memory is needed
        model, prompts = open_base(saved.config.base.name, saved.config.base.revision)
        trainable = PretrainedTrainable(saved.config, model, prompts, corpus, device)
        adapters.restore(trainable.engine.weights, saved.weights)
        return trainable


def _combinations(corpus: Corpus) -> tuple[tuple[str, ...], ...]:
    changes: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for source, target, *values in zip(
        *corpus.texts.values(), *corpus.attributes.values(), strict=True
    ):
        changes[tuple(values)].append(Indel.normalized_distance(source, target))
    return tuple(sorted(changes, key=lambda values: fmean(changes[values])))


def _passage_characters(corpus: Corpus) -> int:
    """The length that the sources reach, if they often have several sentences; or else 0."""
    sources = next(iter(corpus.texts.values()))
    sample = list(sources[:: len(sources) // _SAMPLE + 1])
    if fmean(len(sentence_spans(text)) > 1 for text in sample) < _OFTEN:
        return 0
    return int(np.quantile(list(map(len, sample)), _NEARLY_ALL))
