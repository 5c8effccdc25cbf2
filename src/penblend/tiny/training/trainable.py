"""An autoencoder in training: its objective, its batches and its validation."""

from random import Random

import torch
from torch import Tensor, nn

from penblend.gmm_wae.baselines import Heads
from penblend.inference.loading import suits_bfloat16
from penblend.protocols import Decoding
from penblend.tiny.engine import LatentEngine
from penblend.tiny.training.objective import Batch, Objective
from penblend.tiny.training.preparation import Prepared
from penblend.tiny.training.validation import (
    diagnose,
    fit_style_gaussians,
    held_out_scores,
    validation_losses,
)
from penblend.training.batches import BatchOrder
from penblend.training.loop import Optimisation, check_finite, seeded
from penblend.training.plan import Pacing, Validation

_SAMPLED_STYLES = 4
_STYLE_SAMPLE_TOKENS = 40_000
_HEADS = "heads."


class LatentTrainable:
    def __init__(self, engine: LatentEngine, data: Prepared) -> None:
        self.engine, self.data, parts = engine, data, engine.parts
        settings, run, train = parts.config.settings, parts.config.run, data.train
        model = parts.autoencoder.requires_grad_(True)
        model.classifier.requires_grad_(False)
        model.prior.requires_grad_(settings.prior == "styles")
        with seeded(run.seed):
            heads = Heads(settings, train) if settings.multitask or settings.disentangle else None
        sample = train.spread(_STYLE_SAMPLE_TOKENS)
        logits = torch.stack([model.classifier(train.tokens(rows)).mean(0) for rows in sample])
        self.objective = Objective(model, train.paired, heads, logits)
        paces: dict[nn.Module, float] = {model.prior: settings.prior_pace}
        embeddings = [part for part in model.networks.modules() if isinstance(part, nn.Embedding)]
        if settings.embedding_pace != 1:
            paces |= dict.fromkeys(embeddings, settings.embedding_pace)
        matrices = {p for p in model.networks.parameters() if p.ndim == 2 and p.requires_grad}
        matrices -= {part.weight for part in embeddings}
        self.noise = train.noise(settings)
        self.order = BatchOrder(
            train.groups,
            train.rows.lengths,
            settings.batch_tokens,
            run.seed,
            settings.one_style_batches,
            train.shares,
        )
        optimisation = Optimisation(
            settings.learning_rate,
            paces,
            soap_matrices=frozenset(matrices if settings.optimiser == "soap" else ()),
            cpu_bfloat16=settings.network == "lstm" and suits_bfloat16(settings.hidden),
            settling=dict.fromkeys(model.prior.parameters(), settings.prior_steps),
        )
        self.pacing = Pacing(
            optimisation, settings.epochs, self.order.steps_an_epoch, settings.checkpoint_seconds
        )

    def batch(self, turn: int) -> Batch:
        random = Random(f"{self.engine.config.run.seed} {turn}")
        return self.data.train.batch(self.order.rows(turn), self.noise, random)

    def validate(self) -> Validation:
        parts, styles = self.engine.parts, self.engine.config.styles
        losses = validation_losses(self.objective, self.data.validation, self.noise)
        check_finite(losses, parts.config.run.step)
        fit_style_gaussians(parts.autoencoder, self.data.train)
        scores = held_out_scores(parts, self.data.validation)
        centres = parts.autoencoder.centres()[:_SAMPLED_STYLES]
        samples = zip(styles, parts.texts(parts.write(centres, Decoding(0.7))), strict=False)
        return Validation(losses, scores, dict(samples), diagnose(scores, len(styles)))

    def unsaved_weights(self) -> dict[str, Tensor]:
        return {k: w for k, w in self.objective.state_dict().items() if k.startswith(_HEADS)}

    def finish(self) -> None:
        self.engine.parts.autoencoder.eval().requires_grad_(False)
