"""From a latent recipe and a corpus to a model that is ready for its first step."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, cast

from penblend.checks.word_checks import changes_of_corpus
from penblend.checks.word_ranker import BY_WORDS
from penblend.corpus.corpus import Corpus
from penblend.errors import PenblendError, PenblendWarning
from penblend.protocols import Engine
from penblend.tiny.config import Settings
from penblend.tiny.engine import LatentEngine
from penblend.tiny.networks.autoencoder import Autoencoder
from penblend.tiny.parts import LatentParts
from penblend.tiny.recipes import TINY, recipe_settings
from penblend.tiny.training.preparation import prepare, untrained_parts
from penblend.tiny.training.trainable import LatentTrainable
from penblend.training.classifier import NGRAM_SCHEDULE, fit_classifier
from penblend.training.loop import part_way, seeded
from penblend.training.plan import Plan, RunContext

_CLASSIFIER_SHARE = 0.15  # of the time left, at most
_ENOUGH_A_STYLE = 5000


@dataclass(frozen=True)
class LatentPlan(Plan):
    settings: Settings
    base: None = None
    init: LatentParts | None = None  # a model to start from

    @classmethod
    def of_recipe(cls, recipe: str, overrides: Mapping[str, Any]) -> Self:
        return cls(recipe, recipe_settings(recipe, overrides))

    @classmethod
    def from_model(
        cls, init: LatentParts, recipe: str | None, overrides: Mapping[str, Any]
    ) -> Self:
        if recipe is not None:
            # Its weights fit the way that it read its embeddings.
            inherited = {"copying": init.config.settings.copying, **overrides}
            return cls(recipe, recipe_settings(recipe, inherited), init=init)
        settings = Settings.parse({**init.config.settings.model_dump(), **overrides}, "Bad setting")
        return cls(init.config.recipe, settings, init=init)

    def start(self, corpus: Corpus, context: RunContext) -> LatentTrainable:
        settings, run = self.settings, context.run
        if self.recipe == TINY and not self.init:
            _warn_if_small(corpus)
        data = prepare(corpus, self.init.tokenizer if self.init else None, settings)
        with seeded(run.seed):
            parts = untrained_parts(corpus, data, self.recipe, settings, run)
        model = parts.autoencoder
        if self.init:
            _warm_start(model, corpus.paired, self.init)
            parts.seen |= self.init.seen
        soon = part_way(context.deadline, _CLASSIFIER_SHARE)
        fit_classifier(model.classifier, data.train, NGRAM_SCHEDULE, run.seed, soon)
        engine = LatentEngine(parts)
        if self.recipe == TINY:
            engine.record(ranker=BY_WORDS, free=changes_of_corpus(corpus))
        return LatentTrainable(engine, data)

    def resume(self, corpus: Corpus, engine: Engine, context: RunContext) -> LatentTrainable:
        latent = cast(LatentEngine, engine)
        return LatentTrainable(latent, prepare(corpus, latent.parts.tokenizer, self.settings))


def _warm_start(model: Autoencoder, paired: bool, init: LatentParts) -> None:
    """Carry over only the network: the prior and the classifier belong to the styles."""
    weights, fresh = init.autoencoder.networks.state_dict(), model.networks.state_dict()
    if model.content_dim and paired != init.config.paired:
        weights |= {k: w for k, w in fresh.items() if ".editor." in k}  # pairs add controls
    if {k: w.shape for k, w in weights.items()} != {k: w.shape for k, w in fresh.items()}:
        raise PenblendError(
            "The network's sizes are not those of the model to start from. Leave out the "
            "recipe, and any setting that changes a size."
        )
    model.networks.load_state_dict(weights)


def _warn_if_small(corpus: Corpus) -> None:
    if (usual := len(corpus) // len(corpus.styles)) < _ENOUGH_A_STYLE:
        warnings.warn(
            f"About {usual:,} sentences a style is little for a model trained from scratch, which "
            f"wants {_ENOUGH_A_STYLE:,}. For more fluent text, use the default recipe.",
            PenblendWarning,
            stacklevel=5,
        )
