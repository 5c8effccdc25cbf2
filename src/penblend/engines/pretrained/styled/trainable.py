"""A writer in fine-tuning: its objective, its batches and its validation."""

from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.engines.bases import load_weights
from penblend.engines.pretrained.adapters import adapter_weights
from penblend.engines.pretrained.engine import embedding_width
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.pretrained.styled.config import StyledConfig
from penblend.engines.pretrained.styled.engine import StyledEngine
from penblend.engines.pretrained.styled.examples import Batch, Examples
from penblend.engines.pretrained.styled.markers import text_statistics
from penblend.engines.pretrained.styled.objective import StyledObjective
from penblend.engines.pretrained.styled.prefix import Prefix
from penblend.engines.pretrained.styled.teaching import Material
from penblend.engines.pretrained.training.examples import NO_LABEL
from penblend.engines.pretrained.training.tuning import adapt, check_left_out
from penblend.engines.protocols import Validation
from penblend.engines.seen import Seen
from penblend.optimisation.loop import check_finite, seeded

_PREFIX_PACE = 10  # it starts from nothing, where the adapters start from the base
_TOKENS, _BATCH_ROWS = 1500, 12  # of a validation


class StyledTrainable:
    def __init__(
        self,
        config: StyledConfig,
        base: Any,
        prompts: Prompts,
        corpus: Corpus,
        material: Material | None,
        device: str,
    ) -> None:
        settings, seed = config.settings, config.run.seed
        train, held_out = hold_out(corpus)
        self.train = Examples(
            train, prompts, settings.longest, config.ordered, material.pairs if material else ()
        )
        self.validation = Examples(held_out, prompts, settings.longest, False)
        sizes = tuple(map(len, self.train.groups))
        check_left_out("sentence of a style", self.train.left_out, not all(sizes), settings.longest)
        self.order = self.train.order(settings.batch_tokens, seed, settings.rewriting)
        size = base.get_input_embeddings()(torch.arange(prompts.size)[::17]).std().item()
        with seeded(seed):
            prefix = Prefix(len(sizes), settings.latent, embedding_width(base), size)
            pacing = adapt(base, settings, self.order, seed, {prefix: _PREFIX_PACE})
            weights = adapter_weights(base)
            self.objective = StyledObjective(base, prompts, prefix, settings.mmd, device == "cpu")
        # The samples that score it take about as long as loading does, and so do the rewrites.
        self.pacing = replace(pacing, closing_seconds=(2 + bool(material)) * pacing.closing_seconds)
        text = text_statistics(train.texts.values(), prompts)
        text["seen"] = torch.from_numpy(Seen.of(corpus).hashes)
        probe, kept = (material.probe, material.kept) if material else (None, None)
        self.engine = StyledEngine(config, prompts, weights, prefix, text, probe, kept)
        self.engine.record(sentences=sizes)

    def batch(self, turn: int) -> Batch:
        random = Random(f"{self.engine.config.run.seed} {turn}")
        return self.train.batch(self.order.rows(turn), random, turn >= self.order.steps_an_epoch)

    def validate(self) -> Validation:
        """From draws of the Gaussians, as in writing, since an encoding gives its sentence away."""
        chosen, losses, counts = self.validation.spread(_TOKENS), [], []
        if not len(chosen):
            return Validation({}, {}, {}, ("Nothing was held out, so the model is unchecked.",))
        for rows in np.array_split(chosen, (len(chosen) - 1) // _BATCH_ROWS + 1):
            batch = self.validation.batch(rows, None)
            draws = torch.randn(len(rows), self.engine.config.settings.latent)
            losses.append(self.objective.written(batch, draws)["tokens"].item())
            counts.append(int((batch.labels != NO_LABEL).sum()))
        loss = float(np.average(losses, weights=counts))
        check_finite({"tokens": loss}, self.engine.config.run.step)
        return Validation({"tokens": loss}, {"loss": round(loss, 3)}, {}, ())

    def unsaved_weights(self) -> dict[str, Tensor]:
        return {"encoder.weight": self.objective.encoder.weight}

    def finish(self) -> None:
        """The base is opened again, since the one that trained has been rounded."""
        self.objective.decoder.model = self.objective.decoder.scout = nn.Identity()
        base = self.engine.config.base
        self.engine.get_ready(load_weights(base.name, base.revision))
