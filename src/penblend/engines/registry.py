"""Which engine opens a folder, and which one serves a recipe."""

from collections.abc import Callable, Mapping
from typing import Any

from penblend.engines.latent.engine import LatentEngine
from penblend.engines.latent.recipes import RECIPES
from penblend.engines.latent.training.plan import LatentPlan
from penblend.engines.pretrained.asking.server import ServerTeacher
from penblend.engines.pretrained.bottleneck.config import RECIPE as BOTTLENECK
from penblend.engines.pretrained.bottleneck.engine import BottleneckEngine
from penblend.engines.pretrained.bottleneck.plan import BottleneckPlan
from penblend.engines.pretrained.config import RECIPE as FLUENT
from penblend.engines.pretrained.engine import PretrainedEngine
from penblend.engines.pretrained.prompted.config import RECIPE as PROMPTED
from penblend.engines.pretrained.prompted.engine import PromptedEngine
from penblend.engines.pretrained.prompted.plan import PromptedPlan
from penblend.engines.pretrained.styled.engine import StyledEngine
from penblend.engines.pretrained.styled.plan import StyledPlan
from penblend.engines.pretrained.training.plan import PretrainedPlan
from penblend.engines.protocols import Engine, TrainedPlan, UntrainedPlan
from penblend.errors import PenblendError
from penblend.storage.checked import CheckedFolder

AnyPlan = TrainedPlan | UntrainedPlan
_Planner = Callable[[str, Mapping[str, Any], str | None], AnyPlan]

_READERS: dict[str, Callable[[CheckedFolder], Engine]] = {
    "latent": LatentEngine.read,
    "pretrained": PretrainedEngine.read,
    "styled": StyledEngine.read,
    "prompted": PromptedEngine.read,
    "bottleneck": BottleneckEngine.read,
}
# For labelled sentences, and for pairs
_PLANNERS: dict[str, tuple[_Planner, _Planner]] = {
    **dict.fromkeys(RECIPES, (LatentPlan.of_recipe, LatentPlan.of_recipe)),
    FLUENT: (StyledPlan.of_recipe, PretrainedPlan.of_recipe),
    PROMPTED: (PromptedPlan.of_recipe, PromptedPlan.of_recipe),
    BOTTLENECK: (BottleneckPlan.of_recipe, BottleneckPlan.of_recipe),
}


def read_engine(folder: CheckedFolder, server: str | None = None) -> Engine:
    name = str(folder.config.get("engine", "latent"))  # format 1 had no other
    if name not in _READERS:
        raise PenblendError(f"{folder.config_path}: there is no engine {name!r}. Upgrade penblend.")
    return served(_READERS[name](folder), server)


def served(engine: Engine, server: str | None) -> Engine:
    if server is not None:
        if not isinstance(engine, PromptedEngine):
            raise PenblendError(
                f"A server is for the recipe {PROMPTED}, not {engine.config.recipe}."
            )
        engine.server = ServerTeacher(server)
    return engine


def plan_of(
    recipe: str | None,
    overrides: Mapping[str, Any],
    base: str | None,
    init: Engine | None,
    paired: bool,
) -> AnyPlan:
    if recipe and recipe not in _PLANNERS:
        raise PenblendError(f"There is no recipe {recipe!r}. Choose from: {', '.join(_PLANNERS)}.")
    if init is None:
        return _PLANNERS[recipe or "default"][paired](recipe or "default", overrides, base)
    on_base = base is not None or init.config.base or (recipe and recipe not in RECIPES)
    if on_base or not isinstance(init, LatentEngine):
        raise PenblendError(
            "A model on a pretrained base cannot start from another, or be the start."
        )
    return LatentPlan.from_model(init.parts, recipe or None, overrides)
