"""Fine-tuning a student on pairs."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from rapidfuzz.distance import Indel

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.engine import LanguageEngine
from penblend.pretrained.examples import Examples
from penblend.pretrained.paired.dataset import PairedDataset
from penblend.pretrained.paired.validation import held_out_fit
from penblend.training.finetuning.objective import Objective
from penblend.training.finetuning.saved import FineTuned
from penblend.training.finetuning.trainer import check_left_out
from penblend.training.plan import Validation


class PairedTask:
    def __init__(
        self,
        corpus: Corpus,
        base: Any,
        tuned: FineTuned,
        fields: dict[str, Any],
        *,
        chat_fields: dict[str, Any],
        examples: Examples | None,
    ) -> None:
        config = LanguageConfig(
            **fields,
            **chat_fields,
            attributes=tuple(corpus.attributes),
            combinations=_combinations(corpus),
        )
        settings = config.settings
        self._train, self._held_out = (
            PairedDataset(part, tuned.tokenizer, settings.longest) for part in hold_out(corpus)
        )
        size = len(self._train.groups[0])
        check_left_out("pair", self._train.left_out, not size, settings.longest)
        self.order = self._train.order(settings.batch_tokens, settings.backward, config.run.seed)
        self.batch = self._train.batch
        self.engine = LanguageEngine(config, examples, tuned)
        self.engine.record(sentences=(size, size))

    def objective(self, base: Any, on_cpu: bool) -> Objective:
        return Objective(base, self._train.tokenizer, on_cpu)

    def validate(self, objective: Objective) -> Validation | None:
        """Score both directions, and record the penalty on copying that suits each."""
        if not len(self._held_out.groups[0]):
            return None
        (back, back_penalty), (loss, penalty) = (
            held_out_fit(objective, self._held_out, style) for style in (0, 1)
        )
        self.engine.record(copy_penalties=(back_penalty, penalty))
        return Validation({"tokens": loss, "backward": back}, {"loss": round(loss, 3)}, {}, ())


def _combinations(corpus: Corpus) -> tuple[tuple[str, ...], ...]:
    """List the attributes' values that occur together, from the least change to the most."""
    changes: dict[tuple[str, ...], list[float]] = defaultdict(list)
    for source, target, *values in zip(
        *corpus.texts.values(), *corpus.attributes.values(), strict=True
    ):
        changes[tuple(values)].append(Indel.normalized_distance(source, target))
    return tuple(sorted(changes, key=lambda values: fmean(changes[values])))
