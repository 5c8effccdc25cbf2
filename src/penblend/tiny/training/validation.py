"""Looking at a model in training: fitting its styles' Gaussians, scoring it and finding faults."""

from random import Random

import numpy as np
import torch

from penblend.gmm_wae.baselines import fitted_gaussian
from penblend.tiny.networks.autoencoder import Autoencoder
from penblend.tiny.parts import BATCH_ROWS, LatentParts
from penblend.tiny.training.examples import Examples
from penblend.tiny.training.noise import Noise
from penblend.tiny.training.objective import Objective
from penblend.training.batches import BatchOrder
from penblend.training.task_score import reconstruction_scores
from penblend.training.tokens.rows import Indices

_FITTING_TOKENS = 40_000
_VALIDATION_TOKENS = 6000
_POOR_BLEU = 50


def fit_style_gaussians(model: Autoencoder, examples: Examples) -> None:
    """Fit them if the model was trained against N(0, I) with no label."""
    if model.settings.prior == "styles" or model.label_dim or model.settings.seq2seq != "no":
        return
    for gaussian, rows in zip(model.prior.gaussians, examples.spread(_FITTING_TOKENS), strict=True):
        batches = np.array_split(rows, len(rows) // BATCH_ROWS + 1)
        posterior = torch.cat([model.network().posterior(examples.tokens(b)) for b in batches])
        gaussian.copy_(fitted_gaussian(*model.gaussian(posterior), model.settings.style_dims))


def _target_groups(examples: Examples) -> list[Indices]:
    return [rows for rows in examples.spread(_VALIDATION_TOKENS)[examples.one_way :] if len(rows)]


def validation_losses(objective: Objective, examples: Examples, noise: Noise) -> dict[str, float]:
    groups = _target_groups(examples)
    if not groups:
        return {}
    order = BatchOrder(groups, examples.rows.lengths, 1024, seed=0, pure=True)
    steps = [
        objective(examples.batch(order.rows(step), noise, Random(step)), 1)
        for step in range(order.steps_an_epoch)
    ]
    return {name: sum(losses[name].item() for losses in steps) / len(steps) for name in steps[0]}


def held_out_scores(parts: LatentParts, examples: Examples) -> dict[str, float]:
    rows = [
        row
        for group in _target_groups(examples)
        for row in group
        if examples.rows.lengths[examples.partner(row) if examples.one_way else row]
        <= parts.config.max_tokens
    ]
    if not rows:
        return {}
    model, tokens = parts.autoencoder, examples.tokens(rows)
    sources = examples.tokens(map(examples.partner, rows)) if examples.one_way else tokens
    scores = reconstruction_scores(parts.decode(model.encode(sources)), parts.texts(tokens))
    right = [
        np.mean(model.classifier(examples.tokens(group)).argmax(1).numpy() == style)
        for style, group in enumerate(examples.spread(_VALIDATION_TOKENS))
        if len(group)
    ]
    return scores | {"style_accuracy": round(100 * float(np.mean(right)), 2)}


def diagnose(scores: dict[str, float], styles: int) -> tuple[str, ...]:
    if not scores:
        return ("No sentence could be held out, so the model is unchecked.",)
    faults = []
    bleu, shuffled = scores["reconstruction_bleu"], scores["shuffled_bleu"]
    if bleu <= 1.2 * shuffled + 0.5:
        faults.append(
            f"The decoder ignores the sentence vector: shuffled vectors decode about as well "
            f"(BLEU {shuffled:.1f}) as the right ones ({bleu:.1f})."
        )
    if bleu < _POOR_BLEU:
        faults.append(
            f"Reconstruction is poor (held-out BLEU {bleu:.1f}), so rewrites would lose content. "
            "Train for longer, on more text, or with the default recipe."
        )
    chance = 100 / styles
    if styles > 1 and scores["style_accuracy"] < chance + 0.25 * (100 - chance):
        faults.append(
            f"The styles can hardly be told apart: held-out accuracy is "
            f"{scores['style_accuracy']:.0f}%, and chance is {chance:.0f}%."
        )
    return tuple(faults)
