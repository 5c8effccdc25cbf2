"""A training run, for any engine: the steps, and the checkpoints between them."""

import json
import time
from collections.abc import Callable
from pathlib import Path

import torch

from penblend.storage.folders import replace_files
from penblend.storage.tensors import tensor_bytes
from penblend.training.checkpoints import Checkpoint, model_files
from penblend.training.loop import Budget, Loop, Progress, seeded
from penblend.training.plan import Trainable
from penblend.training.workers import Workers

Report = Callable[[Progress], None]

_FEWEST_STEPS = 300
_FIRST_CHECKPOINT = 0.1  # of the run; its duration says how much time the last one needs


class TrainingRun:
    def __init__(
        self, trainable: Trainable, output: Path | None, deadline: float, workers: Workers
    ) -> None:
        pacing, run = trainable.pacing, trainable.engine.config.run
        self.trainable, self.output, self.workers = trainable, output, workers
        self.deadline = deadline - pacing.closing_seconds
        self.metrics = b""  # a line of JSON for each checkpoint
        self.loop = Loop(trainable.objective, pacing.optimisation, run.seed, workers)
        usual = max(pacing.epochs * pacing.steps_an_epoch // workers.size, _FEWEST_STEPS)
        self.budget = Budget(run.steps or usual, self.deadline - 2, run.step, run.progress)
        self.checkpoint_seconds = 0.0  # in all
        self._since_checkpoint: list[dict[str, float]] = []

    def restore(self, checkpoint: Checkpoint) -> None:
        self.metrics, state = checkpoint.metrics, checkpoint.state
        self.loop.restore({key: value for key, value in state.items() if "/" in key})
        for name, parameter in self.loop.trained.items():
            if name in state:
                parameter.data.copy_(state[name])

    def finish(self, report: Report) -> None:
        """Take the remaining steps. If `report` raises KeyboardInterrupt, save the run there."""
        budget, interval = self.budget, self.trainable.pacing.checkpoint_seconds
        workers, due, timed = self.workers, time.monotonic() + interval, False
        for losses in self.loop.run(self.trainable.batch, budget):
            self._since_checkpoint.append(losses)
            progress = Progress(budget.step, budget.progress, losses)
            first = not timed and budget.progress >= _FIRST_CHECKPOINT
            if first or budget.progress >= 1 or workers.most(time.monotonic() >= due):
                began = time.monotonic()
                progress = self._checkpoint()
                self.checkpoint_seconds += time.monotonic() - began
                due, timed = time.monotonic() + interval, True
                budget.deadline = self.deadline - 1 - 2 * (time.monotonic() - began)
            if workers.most(_is_interrupted(report, progress)):
                if self._since_checkpoint:
                    self._checkpoint()
                raise KeyboardInterrupt
        self.trainable.finish()

    @torch.no_grad()
    def _checkpoint(self) -> Progress:
        engine, budget, steps = self.trainable.engine, self.budget, self._since_checkpoint
        losses = {name: sum(step[name] for step in steps) / len(steps) for name in steps[0]}
        steps.clear()
        position = {"step": budget.step, "progress": min(budget.progress, 1)}
        engine.record(run=engine.config.run.model_copy(update=position))
        self.loop.fetch()
        self.trainable.objective.eval()
        with seeded(0):
            found = self.trainable.validate()
        engine.record(held_out=found.scores, warnings=found.warnings)
        line = {**position, "train": losses, "validation": found.losses, **found.scores}
        self.metrics += json.dumps(line).encode() + b"\n"
        self.save()
        return Progress(budget.step, budget.progress, losses, found.scores, found.samples)

    def save(self) -> None:
        if self.output:
            files = model_files(self.trainable.engine, self.metrics, self._resume_state())
            replace_files(self.output, files)

    def _resume_state(self) -> bytes | None:
        if self.budget.progress >= 1:
            return None
        return tensor_bytes(self.loop.state() | self.trainable.unsaved_weights())


def _is_interrupted(report: Report, progress: Progress) -> bool:
    try:
        report(progress)
    except KeyboardInterrupt:
        return True
    return False
