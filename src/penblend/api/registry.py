"""Which engine opens a folder, and which one serves a recipe."""

from collections.abc import Callable, Mapping
from typing import Any, cast

from penblend.corpus.corpus import UNLABELLED, Corpus
from penblend.emb2emb.bottleneck.config import RECIPE as BOTTLENECK
from penblend.emb2emb.bottleneck.engine import BottleneckEngine
from penblend.emb2emb.bottleneck.task import bottleneck_plan
from penblend.errors import PenblendError
from penblend.inference.devices import chosen_device
from penblend.migrations.folders import ON_BASE, MigratedFolder
from penblend.migrations.on_base.engine import OnBaseEngine
from penblend.pretrained.config import DEFAULT, FLUENT, PROMPTED
from penblend.pretrained.engine import LanguageEngine
from penblend.pretrained.plan import LanguagePlan
from penblend.protocols import Engine
from penblend.storage.checked import CheckedFolder
from penblend.text.limits import MAX_BRIEF_CHARACTERS
from penblend.tiny.engine import LatentEngine
from penblend.tiny.recipes import RECIPES as LATENT_RECIPES
from penblend.tiny.training.plan import LatentPlan
from penblend.training.plan import Plan

_READERS: dict[str, Callable[[CheckedFolder], Engine]] = {
    "latent": LatentEngine.read,
    "bottleneck": BottleneckEngine.read,
    "language": LanguageEngine.read,
    ON_BASE: OnBaseEngine.read,
}
_RECIPES = DEFAULT, PROMPTED, FLUENT, *LATENT_RECIPES, BOTTLENECK


def read_engine(folder: CheckedFolder) -> Engine:
    """Open a folder's engine."""
    folder = MigratedFolder(folder)
    if (name := folder.reader) not in _READERS:
        raise PenblendError(f"{folder.config_path}: there is no engine {name!r}. Upgrade penblend.")
    return _READERS[name](folder)


def placed(
    engine: Engine, device: str, server: str | None = None, requests: int | None = None
) -> Engine:
    """Say where an engine's pretrained models run, with any server in place of its chat model."""
    device = chosen_device(device)
    if server is not None and not engine.config.has_chat_model:
        raise PenblendError(
            f"This model of the recipe {engine.config.recipe} uses no chat model, so it takes no "
            "server."
        )
    if server is None and requests is not None:
        raise PenblendError("A number of requests is for a server. Give its URL too.")
    engine.place(device, server, requests)
    return engine


def prompted_engine(
    corpus: Corpus,
    chat_model: str | None,
    device: str = "cpu",
    server: str | None = None,
    requests: int | None = None,
) -> LanguageEngine:
    """Make a model of `prompted` for one job, which needs no training and no folder."""
    plan = LanguagePlan.of(PROMPTED, {}, chat_model, None, corpus)
    placed(engine := plan.prompted(corpus, chosen_device(device)), device, server, requests)
    return engine


def described_engine(description: str, lender: Engine) -> LanguageEngine:
    """Make an engine for a described style, which shares another's chat model and checks."""
    if not (isinstance(lender, LanguageEngine) and lender.config.has_chat_model):
        raise PenblendError("A described style needs a chat model, and this model has none.")
    if not 0 < len(description.strip()) <= MAX_BRIEF_CHARACTERS:
        raise PenblendError(
            f"Describe the style in 1 to {MAX_BRIEF_CHARACTERS} characters, such as: polite "
            "business English."
        )
    engine = prompted_engine(Corpus({}).described({UNLABELLED: description}), None)
    engine.backend, engine._models = lender.backend, lender._models
    return engine


def plan_of(
    recipe: str | None,
    overrides: Mapping[str, Any],
    base: str | None,
    teacher: str | None,
    corpus: Corpus,
    init: Engine | None = None,
) -> Plan:
    """Check what was asked for, and say what is to be made of this corpus."""
    if recipe and recipe not in _RECIPES:
        raise PenblendError(f"There is no recipe {recipe!r}. Choose from: {', '.join(_RECIPES)}.")
    if init is not None:
        needs_base = base is not None or (recipe and recipe not in LATENT_RECIPES)
        if needs_base or init.config.is_pretrained:
            raise PenblendError(
                "A model on a pretrained base cannot start from another, or be the start. Train "
                "both with --recipe tiny."
            )
        return LatentPlan.from_model(cast(LatentEngine, init).parts, recipe or None, overrides)
    if recipe == BOTTLENECK:
        return bottleneck_plan(overrides, base)
    if recipe not in LATENT_RECIPES:
        return LanguagePlan.of(recipe or DEFAULT, overrides, base, teacher, corpus)
    if base is not None:
        raise PenblendError(f"The recipe {recipe} takes no base. To use one, leave out --recipe.")
    return LatentPlan.of_recipe(recipe, overrides)
