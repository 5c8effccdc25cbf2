"""Drafts of new sentences: draw from the styles' Gaussians, and decode."""

from functools import partial

import torch
from torch import Tensor

from penblend.corpus.styles.target import Target
from penblend.protocols import Draft, SamplingParams
from penblend.tiny.parts import LatentParts
from penblend.training.tokens.tokenizer import END

_CLOSE_TO_A_STYLE, _CLOSE_TO_A_BLEND = 0.3, 0.15
_STYLE_POOL, _BLEND_POOL = 1.15, 2.5


class LatentSampler:
    takes_constraints = False
    at_once, batch_rows, similarity_penalty = 20_000, 384, 0.0

    def __init__(self, parts: LatentParts) -> None:
        self._parts, settings = parts, parts.config.settings
        self.temperature, self.selects = settings.temperature, settings.select
        self.blends = settings.labels != "separate"

    def surplus(self, target: Target) -> float:
        return _BLEND_POOL if target.is_blend else _STYLE_POOL

    def draw(self, target: Target, count: int, params: SamplingParams) -> list[Draft]:
        decoding, steer = params.decoding, params.steered
        parts, model, weights = self._parts, self._parts.autoencoder, torch.tensor(target.weights)
        count = min(count, self.batch_rows // decoding.beam)
        rows = weights.expand(count, -1)
        latent = model.prior.draw(rows, params.independent, decoding.generator)
        steering = partial(model.classifier.steering, weights, parts.config.vocabulary)
        condition = model.condition(latent, rows)
        tokens = parts.write(condition, decoding, steering if steer else None)
        penalties = self._penalties(tokens, target) if steer else torch.zeros(count)
        ended = tokens[:, -1] == END
        return list(map(Draft, parts.texts(tokens), ended.tolist(), penalties.tolist()))

    def invents_a_word(self, text: str) -> bool:
        return not self._parts.seen.has_every_word(text)

    def was_trained_on(self, text: str) -> bool:
        return self._parts.seen.has_sentence(text)

    def _penalties(self, tokens: Tensor, target: Target) -> Tensor:
        """Say how far the model's classifier finds each sentence from the weights asked for.

        It is flat once a sentence is close enough, so selection does not favour caricatures.
        """
        found = self._parts.autoencoder.classifier(tokens).softmax(1)
        apart = (found - torch.tensor(target.weights)).abs().sum(1) / 2
        return apart.clamp(min=_CLOSE_TO_A_BLEND if target.is_blend else _CLOSE_TO_A_STYLE)
