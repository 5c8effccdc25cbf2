"""What is to be trained: a recipe's settings, and any model to start from."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from penblend.config import Settings
from penblend.errors import PenblendError
from penblend.models.model import Model, load
from penblend.nn.autoencoder import Autoencoder
from penblend.recipes import recipe_settings


@dataclass(frozen=True)
class Design:
    recipe: str
    settings: Settings
    init: Model | None

    def warm_start(self, model: Autoencoder) -> None:
        """Only the network carries over: the prior and the classifier belong to the styles."""
        if self.init is None:
            return
        weights = self.init._coder.autoencoder.networks.state_dict()
        own = model.networks.state_dict()
        if {k: w.shape for k, w in weights.items()} != {k: w.shape for k, w in own.items()}:
            raise PenblendError(
                "The network's sizes are not those of the model to start from. Leave out the "
                "recipe, and any setting that changes a size."
            )
        model.networks.load_state_dict(weights)


def chosen_design(
    recipe: str | None, overrides: Mapping[str, Any], init: Model | str | os.PathLike[str] | None
) -> Design:
    start = load(init) if isinstance(init, str | os.PathLike) else init
    if start is not None and recipe is None:
        config = start._coder.config
        settings = Settings.parse({**config.settings.model_dump(), **overrides}, "Bad setting")
        return Design(config.recipe, settings, start)
    recipe = recipe or "default"
    return Design(recipe, recipe_settings(recipe, overrides), start)
