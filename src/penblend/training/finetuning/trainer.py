"""The one trainer of adapters. A task gives it the data, the loss and the validation."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, Protocol, cast

import numpy as np
from torch import Tensor, nn

from penblend.corpus.corpus import Corpus
from penblend.corpus.spool import chunked
from penblend.errors import PenblendError, PenblendWarning
from penblend.inference.downloads import Pinned
from penblend.inference.tokenizer import BaseTokenizer
from penblend.protocols import Engine
from penblend.storage.names import EXAMPLES
from penblend.text.folding import is_lower_cased, is_tokenised, is_uncapitalised
from penblend.text.languages import main_language
from penblend.training.batches import BatchOrder
from penblend.training.finetuning.adapters import adapter_weights, add_adapters
from penblend.training.finetuning.saved import FineTuned
from penblend.training.finetuning.settings import TuningSettings
from penblend.training.loop import Optimisation, check_finite, seeded
from penblend.training.plan import Pacing, Plan, RunContext, Validation
from penblend.training.tokens.rows import Indices

_SECOND_HALF_PACE = 4  # of the learning rate, as in LoRA+ (Hayou et al. 2024)
_NEW_PART_PACE = 10  # for a part that starts from nothing, where the adapters start from the base
_WEIGHTS_LOADED_A_SECOND = 30e6


class Task(Protocol):
    """It holds what differs between fine-tuning on pairs, on styles, and as an autoencoder."""

    @property
    def engine(self) -> Engine: ...

    @property
    def order(self) -> BatchOrder: ...

    def objective(self, base: Any, on_cpu: bool) -> nn.Module:
        """Build the loss over a base that has its adapters."""

    def batch(self, rows: Indices, random: Random, repeated: bool, /) -> Any:
        """`repeated` says whether the model has been through all the data already."""

    def validate(self, objective: Any) -> Validation | None:
        """Score the held-out data, if there is any."""


# It takes the corpus, the bare base, what will be saved, and the fields that every config has.
TaskMaker = Callable[[Corpus, Any, FineTuned, dict[str, Any]], Task]


class FineTuning:
    """It is a base in training, as a `TrainingRun` drives it."""

    def __init__(
        self, plan: "FineTuningPlan", corpus: Corpus, tuned: FineTuned, context: RunContext
    ) -> None:
        settings, base, sample = plan.settings, tuned.take_base(), corpus.sample()
        fields = {
            "recipe": plan.recipe,
            "settings": settings,
            "styles": corpus.styles,
            "paired": corpus.paired,
            "lower_cased": is_lower_cased(sample),
            "uncapitalised": is_uncapitalised(sample),
            "tokenised": is_tokenised(sample),
            "language": main_language(sample),
            "base": tuned.base,
            "run": context.run,
        }
        loading_seconds = base.num_parameters() / _WEIGHTS_LOADED_A_SECOND
        with seeded(context.run.seed):
            self._task = task = plan.make_task(corpus, base, tuned, fields)
            second_halves = add_adapters(base, settings.rank)
            tuned.adapters = adapter_weights(base)
            self.objective = task.objective(base, context.device == "cpu")
        self.engine, self._tuned = task.engine, tuned
        paces = dict.fromkeys(second_halves, _SECOND_HALF_PACE)
        paces |= dict.fromkeys(tuned.modules.values(), _NEW_PART_PACE)
        self.pacing = Pacing(
            Optimisation(settings.learning_rate, paces),
            settings.epochs,
            task.order.steps_an_epoch,
            settings.checkpoint_seconds,
            # The samples that score a writer take about as long again as loading it does.
            loading_seconds * (2 if self.engine.writes else 1),
        )

    def restore(self, saved: Mapping[str, Mapping[str, Tensor]]) -> None:
        """Take the weights of a checkpoint."""
        for file, tensors in self._tuned.tensors().items():
            for name, tensor in tensors.items():
                tensor.data.copy_(saved[file][name])

    def batch(self, turn: int) -> Any:
        order, random = self._task.order, Random(f"{self.engine.config.run.seed} {turn}")
        return self._task.batch(order.rows(turn), random, turn >= order.steps_an_epoch)

    def validate(self) -> Validation:
        if (found := self._task.validate(self.objective)) is None:
            return Validation({}, {}, {}, ("Nothing was held out, so the model is unchecked.",))
        check_finite(found.losses, self.engine.config.run.step)
        return found

    def unsaved_weights(self) -> dict[str, Tensor]:
        saved = {t.data_ptr() for file in self._tuned.tensors().values() for t in file.values()}
        trained = (item for item in self.objective.named_parameters() if item[1].requires_grad)
        return {name: weight for name, weight in trained if weight.data_ptr() not in saved}

    def finish(self) -> None:
        """Free the base that trained, which was rounded. The engine opens another."""
        for name, _ in list(self.objective.named_children()):
            delattr(self.objective, name)


class HoldsFineTuned(Protocol):
    fine_tuned: FineTuned


@dataclass(frozen=True)
class FineTuningPlan(Plan):
    """It trains a task's adapters on a base."""

    settings: TuningSettings
    base: Pinned
    make_task: TaskMaker

    def start(self, corpus: Corpus, context: RunContext) -> FineTuning:
        return FineTuning(self, corpus, FineTuned.untrained(self.base), context)

    def resume(self, corpus: Corpus, engine: Engine, context: RunContext) -> FineTuning:
        tuned = cast(HoldsFineTuned, engine).fine_tuned
        saved = tuned.tensors()
        training = FineTuning(self, corpus, tuned, context)
        if training.engine.files().get(EXAMPLES) != engine.files().get(EXAMPLES):
            raise PenblendError("Cannot resume: the teacher's answers are gone, or are another's.")
        training.restore(saved)
        training.engine.record(**dict(engine.config))
        return training


def token_lengths(texts: Sequence[str], tokenizer: BaseTokenizer, longest: int) -> Indices:
    """Count each text's tokens, or give 0 if the base cannot take it."""
    rows = (row for chunk in chunked(texts) for row in tokenizer.encode(chunk))
    lengths = (len(row) if len(row) <= longest and tokenizer.spells(row) else 0 for row in rows)
    return np.fromiter(lengths, np.int64)


def check_left_out(what: str, left_out: int, none_left: bool, longest: int) -> None:
    """Warn of the examples that the base cannot take, or refuse the data if that is all of it."""
    why = f"over {longest} tokens long, or with characters that the base cannot spell"
    if none_left:
        raise PenblendError(f"Every {what} is {why}. Give shorter texts, or another --base.")
    if left_out:
        message = f"{left_out:,} {what.split()[0]}s were left out: {why}."
        warnings.warn(message, PenblendWarning, stacklevel=2)
