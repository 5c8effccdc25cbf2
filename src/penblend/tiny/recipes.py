"""Named sets of settings. A recipe is data, never a subclass."""

from collections.abc import Mapping
from typing import Any

from penblend.gmm_wae.recipes import THESIS_RECIPES
from penblend.tiny.config import Settings

TINY = "tiny"

# Emb2Emb's autoencoder, which is also the network of its Seq2Seq baselines
_DENOISING = THESIS_RECIPES["wae"] | {
    "longest": 128,
    "encoder": 256,
    "hidden": 512,
    "latent": 512,
    "latent_feed": "state",
    "bottleneck": "bounded",
    "noise": "delete",
    "noise_rate": 0.1,
    "mmd": 0,
    "unit_variance": 0,
    "learning_rate": 7e-4,
    "embedding_pace": 12,
    "copying": True,
}

RECIPES: dict[str, dict[str, Any]] = {
    TINY: {},
    **THESIS_RECIPES,
    "dae": _DENOISING,
    "seq2seq": _DENOISING | {"seq2seq": "direct"},
    "seq2seq-mlp": _DENOISING | {"seq2seq": "mlp"},
    "slots": {"noise": "none", "prior": "standard", "mixture": 0, "push_apart": 0},
}


def recipe_settings(name: str, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Return a recipe's settings, with the user's laid over them."""
    return Settings.parse({**RECIPES[name], **(overrides or {})}, "Bad setting")
