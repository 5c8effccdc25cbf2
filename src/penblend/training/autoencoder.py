"""Training an autoencoder: the steps, and the checkpoints between them."""

import json
import math
import time
from collections.abc import Callable
from pathlib import Path
from random import Random

import torch
from torch import Tensor, nn

from penblend.errors import PenblendError
from penblend.models.coder import Coder, Decoding
from penblend.models.files import model_files
from penblend.nn.pretrained import PretrainedNetwork
from penblend.storage.folders import replace_files
from penblend.storage.tensors import tensor_bytes
from penblend.training.heads import Heads
from penblend.training.loop import Budget, Loop, Progress, seeded
from penblend.training.objective import Batch, Objective
from penblend.training.preparation import Prepared
from penblend.training.sampler import Sampler
from penblend.training.team import Team
from penblend.training.validation import (
    diagnose,
    fit_style_gaussians,
    held_out_scores,
    validation_losses,
)

_FEWEST_STEPS = 300
_FIRST_CHECKPOINT = 0.1  # of the run; its duration says how much time the last one needs
_ADAPTER_PACE = 0.5
_VALIDATION_TOKENS, _BASE_COST = 6000, 8
_SAMPLED_STYLES = 4
_STYLE_SAMPLE_TOKENS = 40_000
_HEADS = "heads."


class AutoencoderTraining:
    def __init__(
        self, coder: Coder, data: Prepared, output: Path | None, deadline: float, team: Team
    ) -> None:
        self.coder, self.data, self.output, self.deadline = coder, data, output, deadline
        settings, run, train = coder.config.settings, coder.config.run, data.train
        model = coder.autoencoder.requires_grad_(True)
        model.classifier.requires_grad_(False)
        model.prior.requires_grad_(settings.prior == "styles")
        with seeded(run.seed):
            heads = Heads(settings, train) if settings.multitask or settings.disentangle else None
        sample = train.spread(_STYLE_SAMPLE_TOKENS)
        logits = torch.stack([model.classifier(train.tokens(rows)).mean(0) for rows in sample])
        self.objective = Objective(model, train.paired, heads, logits)
        paces: dict[nn.Module, float] = {model.prior: settings.prior_pace}
        if isinstance(network := model.network(), PretrainedNetwork):
            network.probe.requires_grad_(False)
            paces |= {network.adapted: _ADAPTER_PACE, network.from_base: _ADAPTER_PACE}
        self.loop = Loop(self.objective, settings.learning_rate, run.seed, paces, team)
        self.noise = train.noise(settings)
        self.sampler = Sampler(
            train.groups,
            train.rows.lengths,
            settings.batch_tokens,
            run.seed,
            settings.one_style_batches,
            train.shares,
        )
        epoch = self.sampler.steps_an_epoch
        steps = run.steps or max(settings.epochs * epoch // team.size, _FEWEST_STEPS)
        self.budget = Budget(steps, deadline - 2, run.step, run.progress)
        self.metrics = b""
        self._since_checkpoint: list[dict[str, float]] = []

    def restore(self, state: dict[str, Tensor], metrics: bytes) -> None:
        self.metrics = metrics
        self.loop.restore({key: value for key, value in state.items() if "/" in key})
        for name, parameter in self.loop.trained.items():
            if name in state:
                parameter.data.copy_(state[name])

    def run(self, report: Callable[[Progress], None]) -> None:
        """If `report` raises KeyboardInterrupt, the run is saved at that step."""
        budget, interval = self.budget, self.coder.config.settings.checkpoint_seconds
        team, due, timed = self.loop.team, time.monotonic() + interval, False
        for losses in self.loop.run(self._batch, budget):
            self._since_checkpoint.append(losses)
            progress = Progress(budget.step, budget.progress, losses)
            first = not timed and budget.progress >= _FIRST_CHECKPOINT
            if first or budget.progress >= 1 or team.most(time.monotonic() >= due)[0]:
                began = time.monotonic()
                progress = self._checkpoint()
                due, timed = time.monotonic() + interval, True
                budget.deadline = self.deadline - 1 - 2 * (time.monotonic() - began)
            if team.most(_is_interrupted(report, progress))[0]:
                if self._since_checkpoint:
                    self._checkpoint()
                raise KeyboardInterrupt
        self.coder.autoencoder.eval().requires_grad_(False)

    def _batch(self, step: int) -> Batch:
        random = Random(f"{self.loop.seed} {step}")
        return self.data.train.batch(self.sampler.rows(step), self.noise, random)

    @torch.no_grad()
    def _checkpoint(self) -> Progress:
        coder, budget, steps = self.coder, self.budget, self._since_checkpoint
        losses = {name: sum(step[name] for step in steps) / len(steps) for name in steps[0]}
        steps.clear()
        self.loop.fetch()
        self.objective.eval()
        with seeded(0):
            size = _VALIDATION_TOKENS // (_BASE_COST if coder.config.base else 1)
            validation = validation_losses(self.objective, self.data.validation, self.noise, size)
            if not all(map(math.isfinite, validation.values())):
                raise PenblendError(
                    f"Training stopped at step {budget.step}: the validation loss is no longer a "
                    "finite number. Try a lower learning_rate."
                )
            fit_style_gaussians(coder.autoencoder, self.data.train)
            scores = held_out_scores(coder, self.data.validation, size)
            centres = coder.autoencoder.centres()[:_SAMPLED_STYLES]
            samples = coder.texts(coder.write(centres, Decoding(0.7)))
        position = {"step": budget.step, "progress": min(budget.progress, 1)}
        coder.config = coder.config.model_copy(
            update={
                "run": coder.config.run.model_copy(update=position),
                "held_out": scores,
                "warnings": diagnose(scores, len(coder.config.styles)),
            }
        )
        line = {**position, "train": losses, "validation": validation, **scores}
        self.metrics += json.dumps(line).encode() + b"\n"
        if self.output is not None and self.loop.team.rank == 0:
            replace_files(self.output, model_files(coder, self.metrics, self._resume_state()))
        named = dict(zip(coder.config.styles, samples, strict=False))
        return Progress(budget.step, budget.progress, losses, scores, named)

    def _resume_state(self) -> bytes | None:
        if self.budget.progress >= 1:
            return None
        heads = {k: w for k, w in self.objective.state_dict().items() if k.startswith(_HEADS)}
        return tensor_bytes(self.loop.state() | heads)


def _is_interrupted(report: Callable[[Progress], None], progress: Progress) -> bool:
    try:
        report(progress)
    except KeyboardInterrupt:
        return True
    return False
