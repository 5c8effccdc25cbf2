"""A base in fine-tuning: its objective, its batches and its validation."""

from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.engines.bases import load_weights
from penblend.engines.pretrained.adapters import adapter_weights
from penblend.engines.pretrained.config import PretrainedConfig
from penblend.engines.pretrained.engine import PretrainedEngine
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.pretrained.training.examples import Batch, Examples
from penblend.engines.pretrained.training.objective import Objective
from penblend.engines.pretrained.training.tuning import adapt, check_left_out
from penblend.engines.pretrained.training.validation import held_out_fit
from penblend.engines.protocols import Validation
from penblend.optimisation.loop import check_finite


class PretrainedTrainable:
    def __init__(
        self, config: PretrainedConfig, base: Any, prompts: Prompts, corpus: Corpus, device: str
    ) -> None:
        settings = config.settings
        self.train, self.validation = (
            Examples(part, prompts, settings.longest) for part in hold_out(corpus)
        )
        check_left_out("pair", self.train.left_out, not len(self.train.groups[0]), settings.longest)
        self.order = self.train.order(settings.batch_tokens, settings.backward, config.run.seed)
        self.pacing = adapt(base, settings, self.order, config.run.seed, {})
        self.engine = PretrainedEngine(config, prompts, adapter_weights(base))
        self.engine.record(sentences=(len(self.train.groups[0]),) * 2)
        self.objective = Objective(base, prompts, device == "cpu")

    def batch(self, turn: int) -> Batch:
        random = Random(f"{self.engine.config.run.seed} {turn}")
        return self.train.batch(self.order.rows(turn), random, turn >= self.order.steps_an_epoch)

    def validate(self) -> Validation:
        if not len(self.validation.groups[0]):
            return Validation(
                {}, {}, {}, ("No pair could be held out, so the model is unchecked.",)
            )
        (back, back_penalty), (loss, penalty) = (
            held_out_fit(self.objective, self.validation, style) for style in (0, 1)
        )
        check_finite(losses := {"tokens": loss, "backward": back}, self.engine.config.run.step)
        self.engine.record(copy_penalties=(back_penalty, penalty))
        return Validation(losses, {"loss": round(loss, 3)}, {}, ())

    def unsaved_weights(self) -> dict[str, Tensor]:
        return {}

    @torch.no_grad()
    def finish(self) -> None:
        """The base is opened again, since the one that trained has been rounded."""
        self.objective.model = nn.Identity()
        base = self.engine.config.base
        self.engine.get_ready(load_weights(base.name, base.revision))
