"""An autoencoder on a pretrained model in training: its batches and its validation."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.corpus.spool import Texts
from penblend.engines.bases import load_weights
from penblend.engines.pretrained.adapters import adapter_weights
from penblend.engines.pretrained.bottleneck.config import BottleneckConfig
from penblend.engines.pretrained.bottleneck.decoder import Bridge, Decoder
from penblend.engines.pretrained.bottleneck.engine import BottleneckEngine
from penblend.engines.pretrained.bottleneck.objective import Batch, Denoising
from penblend.engines.pretrained.bottleneck.vectors import BottleneckVectors
from penblend.engines.pretrained.engine import embedding_width
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.pretrained.training.examples import token_lengths
from penblend.engines.pretrained.training.tuning import adapt, check_left_out
from penblend.engines.protocols import Validation
from penblend.metrics.bleu import corpus_bleu
from penblend.metrics.words import words
from penblend.optimisation.batches import BatchOrder
from penblend.optimisation.loop import check_finite
from penblend.styles.gaussians import StylePrior

_BRIDGE_PACE = 10  # it starts from nothing, where the adapters start from the base
_COUNTED, _FITTED, _VALIDATED = 50_000, 1000, 96  # sentences; the second is for each style


class BottleneckTrainable:
    def __init__(
        self, config: BottleneckConfig, base: Any, prompts: Prompts, corpus: Corpus, device: str
    ) -> None:
        settings, seed = config.settings, config.run.seed
        train, held_out = hold_out(corpus)
        self._texts = Texts.of(chain(*train.texts.values()))
        lengths = np.fromiter(token_lengths(self._texts, prompts, settings.longest), int)
        styles = np.repeat(range(len(train.styles)), list(map(len, train.texts.values())))
        groups = [np.flatnonzero((lengths > 0) & (styles == s)) for s in range(len(train.styles))]
        sizes = tuple(map(len, groups))
        left_out = len(lengths) - sum(sizes)
        check_left_out("sentence of a style", left_out, not all(sizes), settings.longest)
        self._order = BatchOrder([lengths.nonzero()[0]], lengths, settings.batch_tokens, seed)

        bridge = Bridge(embedding_width(base), settings.latent)
        counted = [*chain(*prompts.encode(_spread(self._texts, _COUNTED)))]
        counts = torch.tensor(counted).bincount(minlength=prompts.size).float()
        bridge.encoder.fit(base.get_input_embeddings().weight[: prompts.size], counts)
        self.pacing = adapt(base, settings, self._order, seed, {bridge: _BRIDGE_PACE})
        weights = adapter_weights(base)
        decoder = Decoder(base, prompts, bridge, device == "cpu")
        self.objective = Denoising(decoder, settings, counts)

        prior = StylePrior(len(sizes), bridge.feed.in_features, trainable=False)
        self._vectors = vectors = BottleneckVectors(decoder, prior, settings.longest)
        for gaussian, rows in zip(prior.gaussians, groups, strict=True):
            own = vectors.encode([self._texts[row] for row in rows[:: len(rows) // _FITTED + 1]])
            gaussian.copy_(torch.tensor(np.stack([own.mean(0), np.log(own.std(0) + 1e-4)])))
        held = _spread([*chain(*held_out.texts.values())], _VALIDATED)
        self._held_out = [
            text for text, fit in zip(held, vectors.fitting(held), strict=True) if fit
        ]
        self.engine = BottleneckEngine(config, prompts, weights, bridge, prior)
        self.engine.record(sentences=sizes)

    def batch(self, turn: int) -> Batch:
        texts = [self._texts[row] for row in self._order.rows(turn)]
        return Batch(*self.objective.decoder.tokens(texts))

    def validate(self) -> Validation:
        if not (texts := self._held_out):
            return Validation({}, {}, {}, ("Nothing was held out, so the model is unchecked.",))
        loss = self.objective(Batch(*self.objective.decoder.tokens(texts)), 1)["tokens"].item()
        check_finite({"tokens": loss}, self.engine.config.run.step)
        outputs = list(map(words, self._vectors.decode(self._vectors.encode(texts))))
        originals = list(map(words, texts))
        scores = {
            "reconstruction_bleu": round(corpus_bleu(outputs, originals), 2),
            "shuffled_bleu": round(corpus_bleu(outputs[1:] + outputs[:1], originals), 2),
        }
        return Validation({"tokens": loss}, scores, {}, ())

    def unsaved_weights(self) -> dict[str, Tensor]:
        return {}

    def finish(self) -> None:
        """The base is opened again, since the one that trained has been rounded."""
        self.objective.decoder.body = nn.Identity()
        base = self.engine.config.base
        self.engine.get_ready(load_weights(base.name, base.revision))


def _spread(texts: Sequence[str], most: int) -> list[str]:
    return list(texts[:: len(texts) // most + 1])
