"""GMM-WAE and its baselines (§4.4), as settings. docs/training.md explains each setting."""

from typing import Any

_GMM_WAE: dict[str, Any] = {
    # As in the thesis and its released code
    "network": "lstm",
    "encoder": 100,
    "hidden": 200,
    "latent": 100,
    "latent_feed": "both",
    "noise": "none",
    "one_style_batches": True,
    "mmd": 3,
    "unit_variance": 1,
    "rate": 0,
    "mixture": 0,
    "push_apart": 0,
    "temperature": 0,
    "select": False,
    # Where we depart from it
    "longest": 32,  # subword tokens, where it cuts at 20 words
    "prior_spread": 8,  # from Uniform(0, 1), the means merge before the encoder knows the styles
    "prior_pace": 0.6,
    "prior_steps": 1000,  # reconstruction would go on widening the Gaussians, until they overlap
    "optimiser": "soap",  # with the next four, to learn in minutes where Adam at 1e-3 takes hours
    "learning_rate": 3e-3,
    "embedding_pace": 3,
    "memory": 15,
    "epochs": 40,
}
_WAE = _GMM_WAE | {"prior": "standard", "unit_variance": 0.05, "one_style_batches": False}
_VARIATIONAL = {"mmd": 0, "unit_variance": 0, "kl": 0.05, "word_dropout": 0.5}
_VAE = _WAE | _VARIATIONAL

THESIS_RECIPES: dict[str, dict[str, Any]] = {
    "gmm-wae": _GMM_WAE,
    "gmm-vae": _GMM_WAE | _VARIATIONAL,  # our reading: Table 4.3 has it, but it is never defined
    "wae": _WAE,  # eq. 3.6
    "wae-deterministic": _WAE  # eq. 3.5
    | {"bottleneck": "deterministic", "unit_variance": 0, "word_dropout": 0.2},
    "separate-waes": _WAE | {"labels": "separate", "one_style_batches": True},
    "vae": _VAE,  # eq. 3.2
    "vae-multitask": _VAE | {"multitask": 1},
    "vae-embedding": _VAE | {"labels": "embedding"},
    "disentangled-vae": _VAE
    | {"latent": 136, "style_dims": 8, "kl": 0.003, "multitask": 10, "disentangle": 1},
}
