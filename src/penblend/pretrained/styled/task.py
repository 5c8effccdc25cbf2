"""Fine-tuning a student on labelled sentences, and on any pairs that a teacher made of them."""

from typing import Any

import numpy as np
import torch

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.inference.loading import check_causal
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.engine import LanguageEngine
from penblend.pretrained.examples import Examples
from penblend.pretrained.styled.dataset import StyledDataset, has_an_order
from penblend.pretrained.styled.markers import text_statistics
from penblend.pretrained.styled.objective import StyledObjective
from penblend.pretrained.styled.parts import Prefix, StyledParts, TextStatistics
from penblend.pretrained.synthetic_pairs import StyledPair, SyntheticPairs
from penblend.text.folding import Folding
from penblend.text.protected import Protected
from penblend.training.finetuning.objective import NO_LABEL
from penblend.training.finetuning.saved import FineTuned
from penblend.training.finetuning.trainer import check_left_out
from penblend.training.plan import Validation
from penblend.training.tokens.seen import Seen

_VALIDATION_TOKENS = 1500
_VALIDATION_ROWS = 12  # in a batch


class StyledTask:
    def __init__(
        self,
        corpus: Corpus,
        base: Any,
        tuned: FineTuned,
        fields: dict[str, Any],
        *,
        chat_fields: dict[str, Any],
        examples: Examples | None,
        synthetic: SyntheticPairs | None,
    ) -> None:
        check_causal(tokenizer := tuned.tokenizer, tuned.base.name)
        config = LanguageConfig(**fields, **chat_fields, ordered=has_an_order(corpus))
        settings, (train, held_out) = config.settings, hold_out(corpus)
        fold = Folding(config.lower_cased, config.tokenised, Protected(changeable=None)).fold
        made = synthetic.training if synthetic else []
        pairs = [StyledPair(fold(source), fold(text), style) for source, text, style in made]
        self._train = StyledDataset(train, tokenizer, settings.longest, config.ordered, pairs)
        self._held_out = StyledDataset(held_out, tokenizer, settings.longest, False)
        sizes, left_out = tuple(map(len, self._train.groups)), self._train.left_out
        check_left_out("sentence of a style", left_out, not all(sizes), settings.longest)
        self.order = self._train.order(settings.batch_tokens, config.run.seed, settings.rewriting)
        self.batch = self._train.batch

        size = base.get_input_embeddings()(torch.arange(tokenizer.size)[::17]).std().item()
        self._prefix = Prefix(len(sizes), settings.latent, tuned.width, size)
        text = text_statistics(train.texts.values(), tokenizer)
        text["seen"] = torch.from_numpy(Seen.of(corpus).hashes)
        probe = synthetic.probe if synthetic else None
        parts = StyledParts(self._prefix, TextStatistics(text), probe)
        self.engine = LanguageEngine(config, examples, tuned, parts)
        self.engine.record(sentences=sizes)

    def objective(self, base: Any, on_cpu: bool) -> StyledObjective:
        mmd = self.engine.config.settings.mmd
        return StyledObjective(base, self._train.tokenizer, self._prefix, mmd, on_cpu)

    def validate(self, objective: StyledObjective) -> Validation | None:
        """Score from draws of the Gaussians, since an encoding would give its sentence away."""
        chosen, losses, counts = self._held_out.spread(_VALIDATION_TOKENS), [], []
        if not len(chosen):
            return None
        for rows in np.array_split(chosen, (len(chosen) - 1) // _VALIDATION_ROWS + 1):
            batch = self._held_out.batch(rows, None)
            draws = torch.randn(len(rows), self.engine.config.settings.latent)
            losses.append(objective.written(batch, draws)["tokens"].item())
            counts.append(int((batch.labels != NO_LABEL).sum()))
        loss = float(np.average(losses, weights=counts))
        return Validation({"tokens": loss}, {"loss": round(loss, 3)}, {}, ())
