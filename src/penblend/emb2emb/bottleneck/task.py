"""Fine-tuning a base as an autoencoder: the plan, the batches and the validation."""

from collections.abc import Mapping, Sequence
from itertools import chain
from random import Random
from typing import Any

import numpy as np
import torch

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.corpus.spool import Texts
from penblend.emb2emb.bottleneck.config import (
    RECIPE,
    USUAL_BASE,
    BottleneckConfig,
    BottleneckSettings,
)
from penblend.emb2emb.bottleneck.decoder import Bridge, Decoder
from penblend.emb2emb.bottleneck.engine import BottleneckEngine
from penblend.emb2emb.bottleneck.objective import Batch, Denoising
from penblend.emb2emb.bottleneck.vectors import BottleneckVectors
from penblend.gmm_wae.gaussians import StylePrior
from penblend.inference.downloads import pinned
from penblend.inference.loading import check_causal
from penblend.inference.steps import padded
from penblend.training.batches import BatchOrder
from penblend.training.finetuning.saved import FineTuned
from penblend.training.finetuning.trainer import FineTuningPlan, check_left_out, token_lengths
from penblend.training.plan import Validation
from penblend.training.task_score import reconstruction_scores
from penblend.training.tokens.rows import Indices

_COUNTED = 50_000  # sentences, whose tokens decide the encoder's directions
_FITTED = 1000  # sentences of a style, for its Gaussian
_VALIDATED = 96  # sentences


def bottleneck_plan(overrides: Mapping[str, Any], base: str | None) -> FineTuningPlan:
    """Check the settings, and find the base."""
    settings = BottleneckSettings.parse(overrides, "Bad setting")
    return FineTuningPlan(RECIPE, settings, pinned(base or USUAL_BASE), BottleneckTask)


class BottleneckTask:
    def __init__(self, corpus: Corpus, base: Any, tuned: FineTuned, fields: dict[str, Any]) -> None:
        check_causal(tokenizer := tuned.tokenizer, tuned.base.name)
        config = BottleneckConfig(**fields)
        settings, seed = config.settings, config.run.seed
        train, held_out = hold_out(corpus)
        self._texts = Texts.of(chain(*train.texts.values()))
        lengths = token_lengths(self._texts, tokenizer, settings.longest)
        styles = np.repeat(range(len(train.styles)), list(map(len, train.texts.values())))
        groups = [np.flatnonzero((lengths > 0) & (styles == s)) for s in range(len(train.styles))]
        sizes = tuple(map(len, groups))
        left_out = len(lengths) - sum(sizes)
        check_left_out("sentence of a style", left_out, not all(sizes), settings.longest)
        self.order = BatchOrder([lengths.nonzero()[0]], lengths, settings.batch_tokens, seed)

        self._bridge = Bridge(tuned.width, settings.latent)
        counted = [*chain(*tokenizer.encode(_spread(self._texts, _COUNTED)))]
        self._counts = torch.tensor(counted).bincount(minlength=tokenizer.size).float()
        self._bridge.encoder.fit(base.get_input_embeddings().weight[: tokenizer.size], self._counts)
        self._prior = StylePrior(len(sizes), self._bridge.feed.in_features, trainable=False)
        self._groups, self._tokenizer, self._settings = groups, tokenizer, settings
        held = _spread([*chain(*held_out.texts.values())], _VALIDATED)
        fitting = token_lengths(held, tokenizer, settings.longest)
        self._held_out = [text for text, fits in zip(held, fitting, strict=True) if fits]
        self.engine = BottleneckEngine(config, tuned, self._bridge, self._prior)
        self.engine.record(sentences=sizes)

    def objective(self, base: Any, on_cpu: bool) -> Denoising:
        """Build the decoder, and fit each style's Gaussian with the encoder that it readies."""
        decoder = Decoder(base, self._tokenizer, self._bridge, on_cpu)
        vectors = BottleneckVectors(decoder, self._prior, self._settings.longest)
        for gaussian, rows in zip(self._prior.gaussians, self._groups, strict=True):
            sample = vectors.encode([self._texts[row] for row in rows[:: len(rows) // _FITTED + 1]])
            gaussian.copy_(torch.tensor(np.stack([sample.mean(0), np.log(sample.std(0) + 1e-4)])))
        return Denoising(decoder, self._settings, self._counts)

    def batch(self, rows: Indices, random: Random, repeated: bool) -> Batch:
        end, encoded = self._tokenizer.end, self._tokenizer.encode([self._texts[n] for n in rows])
        return Batch(*padded([[*tokens, end] for tokens in encoded], end))

    def validate(self, objective: Denoising) -> Validation | None:
        if not (texts := self._held_out):
            return None
        loss = objective(Batch(*objective.decoder.tokens(texts)), 1)["tokens"].item()
        vectors = BottleneckVectors(objective.decoder, self._prior, self._settings.longest)
        scores = reconstruction_scores(vectors.decode(vectors.encode(texts)), texts)
        return Validation({"tokens": loss}, scores, {}, ())


def _spread(texts: Sequence[str], most: int) -> list[str]:
    return list(texts[:: len(texts) // most + 1])
