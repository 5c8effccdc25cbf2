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
    base: str | None = None

    def warm_start(self, model: Autoencoder) -> None:
        """Only the network carries over: the prior and the classifier belong to the styles."""
        if self.init is None:
            return
        weights = self.init._coder.autoencoder.networks.state_dict()
        own = model.networks.state_dict()
        if model.content_dim and model.paired != self.init._coder.config.paired:
            weights |= {k: w for k, w in own.items() if ".editor." in k}  # pairs add controls
        if {k: w.shape for k, w in weights.items()} != {k: w.shape for k, w in own.items()}:
            raise PenblendError(
                "The network's sizes are not those of the model to start from. Leave out the "
                "recipe, and any setting that changes a size."
            )
        model.networks.load_state_dict(weights)


def chosen_design(
    recipe: str | None,
    overrides: Mapping[str, Any],
    init: Model | str | os.PathLike[str] | None,
    base: str | os.PathLike[str] | None = None,
) -> Design:
    start = load(init) if isinstance(init, str | os.PathLike) else init
    if start is not None and (base is not None or start._coder.config.base):
        raise PenblendError(
            "A model on a pretrained base cannot start from another, or be the start."
        )
    if start is not None and recipe is None:
        config = start._coder.config
        settings = Settings.parse({**config.settings.model_dump(), **overrides}, "Bad setting")
        return Design(config.recipe, settings, start)
    recipe = recipe or "default"
    settings = recipe_settings(recipe, overrides, base is not None)
    return Design(recipe, settings, start, None if base is None else os.fspath(base))
