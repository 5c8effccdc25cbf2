"""Named sets of settings. A recipe is data, never a subclass."""

from collections.abc import Mapping
from typing import Any

from penblend.tiny.config import Settings

TINY = "tiny"

_THESIS: dict[str, Any] = {
    "network": "lstm",
    "longest": 32,
    "encoder": 100,
    "hidden": 200,
    "latent": 100,
    "latent_feed": "both",
    "noise": "none",
    "one_style_batches": True,
    "prior_spread": 8,
    "prior_pace": 0.6,
    "prior_steps": 1000,
    "rate": 0,
    "mixture": 0,
    "push_apart": 0,
    "learning_rate": 3e-3,
    "embedding_pace": 3,
    "optimiser": "soap",
    "memory": 15,
    "epochs": 40,
    "temperature": 0,
    "select": False,
}
_WAE = _THESIS | {"prior": "standard", "unit_variance": 0.05, "one_style_batches": False}
_VARIATIONAL = {"mmd": 0, "unit_variance": 0, "kl": 0.05, "word_dropout": 0.5}
_VAE = _WAE | _VARIATIONAL
_DENOISING = _WAE | {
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
    "gmm-wae": _THESIS,
    "gmm-vae": _THESIS | _VARIATIONAL,
    "wae": _WAE,
    "wae-deterministic": _WAE
    | {"bottleneck": "deterministic", "unit_variance": 0, "word_dropout": 0.2},
    "separate-waes": _WAE | {"labels": "separate", "one_style_batches": True},
    "vae": _VAE,
    "vae-multitask": _VAE | {"multitask": 1},
    "vae-embedding": _VAE | {"labels": "embedding"},
    "disentangled-vae": _VAE
    | {"latent": 136, "style_dims": 8, "kl": 0.003, "multitask": 10, "disentangle": 1},
    "dae": _DENOISING,
    "seq2seq": _DENOISING | {"seq2seq": "direct"},
    "seq2seq-mlp": _DENOISING | {"seq2seq": "mlp"},
    "slots": {"noise": "none", "prior": "standard", "mixture": 0, "push_apart": 0},
}


def recipe_settings(name: str, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Return a recipe's settings, with the user's own laid over them."""
    return Settings.parse({**RECIPES[name], **(overrides or {})}, "Bad setting")
