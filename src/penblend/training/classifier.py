"""Fitting a classifier of token rows: a part of a model, or a judge."""

import math
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.training.batches import BatchOrder
from penblend.training.loop import Budget, Loop, Optimisation
from penblend.training.tokens.rows import LabelledRows

_EPOCHS = 3


@dataclass(frozen=True)
class Schedule:
    """`steps` bounds the three epochs, so that a fit takes seconds on any corpus."""

    learning_rate: float
    batch_tokens: int
    steps: range


NGRAM_SCHEDULE = Schedule(learning_rate=0.04, batch_tokens=8192, steps=range(120, 400))


class Classification(nn.Module):
    def __init__(self, classifier: nn.Module) -> None:
        super().__init__()
        self.classifier = classifier

    def forward(self, batch: tuple[Tensor, Tensor], progress: float) -> dict[str, Tensor]:
        inputs, styles = batch
        return {"style": F.cross_entropy(self.classifier(inputs), styles)}


def fit_classifier(
    classifier: nn.Module,
    examples: LabelledRows,
    schedule: Schedule,
    seed: int,
    deadline: float = math.inf,
) -> None:
    """Fit the classifier, and then freeze it."""
    if len(examples.groups) > 1:
        size = min(schedule.batch_tokens, int(examples.rows.lengths.sum()))
        order = BatchOrder(examples.groups, examples.rows.lengths, size, seed)

        def batch_at(step: int) -> tuple[Tensor, Tensor]:
            rows = order.rows(step)
            return examples.tokens(rows), torch.from_numpy(examples.styles[rows])

        steps = min(max(_EPOCHS * order.steps_an_epoch, schedule.steps.start), schedule.steps.stop)
        loop = Loop(Classification(classifier), Optimisation(schedule.learning_rate), seed)
        loop.finish(batch_at, Budget(steps, deadline))
    classifier.eval().requires_grad_(False)
