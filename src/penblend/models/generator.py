"""New sentences: sample the prior, decode, and filter."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import torch
from torch import Tensor

from penblend.config import ModelConfig
from penblend.data.arguments import check_range
from penblend.data.corpus import sentence_hash
from penblend.data.tokenizer import END
from penblend.data.weights import apportion, normalised
from penblend.errors import PenblendError
from penblend.limits import MAX_CANDIDATES
from penblend.metrics.loops import loops
from penblend.models.coder import Coder, Decoding

_BATCH_ROWS, _BASE_ROWS = 384, 128
_FEWEST_DRAWS = 16
_DRAWS_ALLOWED = 10  # times the pool that is needed
_STYLE_POOL, _BLEND_POOL = 1.15, 2.5  # draws for each sentence kept, when selecting
_CLOSE_ENOUGH = 0.15


class Sample(str):
    """A generated sentence: an ordinary string that also knows its `style`."""

    style: str

    def __new__(cls, text: str, style: str = "") -> Self:
        sample = super().__new__(cls, text)
        sample.style = style
        return sample


def chosen_decoding(
    usual: float, temperature: float | None, top_p: float, beam: int, random: torch.Generator
) -> Decoding:
    check_range("top_p", top_p, 0.01, 1)
    check_range("beam", beam, 1, MAX_CANDIDATES, whole=True)
    if beam > 1 and (temperature or top_p < 1):
        raise PenblendError("Beam search does not sample, so it takes no temperature or top_p.")
    if temperature is None:
        temperature = usual or float(top_p < 1)
    check_range("temperature", temperature, 0, 10)
    return Decoding(temperature, top_p, beam, random)


def planned_orders(
    config: ModelConfig,
    n: int,
    style: str | None,
    blend: Mapping[str, float] | None,
    mix: Mapping[str, float] | None,
) -> list[tuple[int, list[float]]]:
    """How many sentences to write at which weights."""
    styles = config.styles
    if sum(choice is not None for choice in (style, blend, mix)) > 1:
        raise PenblendError("Give only one of style, blend and mix.")
    if blend is not None:
        weights = normalised(blend, styles)
        if max(weights) < 1 and config.settings.labels == "separate":
            raise PenblendError(
                "This model has a network for each style, so it cannot blend. Use mix."
            )
        return [(n, weights)]
    if mix is None:
        mix = dict.fromkeys(styles if style is None else [style], 1)
    counts = apportion(n, normalised(mix, styles))
    return [(k, normalised({name: 1}, styles)) for name, k in zip(styles, counts, strict=True) if k]


@dataclass
class Generator:
    """One call's generator: it remembers what it wrote, and why it threw drafts away."""

    coder: Coder
    decoding: Decoding
    independent: bool
    filtered: bool
    select: bool
    written: set[int] = field(default_factory=set)
    rejected: Counter[str] = field(default_factory=Counter)

    def sentences(self, count: int, weights: Sequence[float]) -> list[str]:
        """Up to `count` sentences from one blend of styles."""
        blended = sum(weight > 0 for weight in weights) > 1
        pool = (
            math.ceil(count * (_BLEND_POOL if blended else _STYLE_POOL)) if self.select else count
        )
        allowed = _DRAWS_ALLOWED * max(pool, _FEWEST_DRAWS)
        wanted = torch.tensor(weights)
        classifier, vocabulary = self.coder.autoencoder.classifier, self.coder.config.vocabulary
        steer = partial(classifier.steering, wanted, vocabulary) if self.select else None
        most = (_BASE_ROWS if self.coder.config.base else _BATCH_ROWS) // self.decoding.beam
        drafts: list[tuple[float, str]] = []
        while len(drafts) < pool and allowed > 0:
            draws = min(max(pool - len(drafts), _FEWEST_DRAWS), most)
            allowed -= draws
            tokens = self.coder.write(self._sample(wanted, draws), self.decoding, steer)
            misfits = self._misfit(tokens, wanted, blended).tolist()
            ended = (tokens[:, -1] == END).tolist()
            for text, misfit, whole in zip(self.coder.texts(tokens), misfits, ended, strict=True):
                if self.filtered and (fault := self._fault(text, whole)):
                    self.rejected[fault] += 1
                else:
                    drafts.append((misfit, text.strip()))
        best = sorted(range(len(drafts)), key=lambda place: drafts[place][0])[:count]
        return [drafts[place][1] for place in sorted(best)]

    def _sample(self, weights: Tensor, draws: int) -> Tensor:
        model = self.coder.autoencoder
        shape = draws, len(weights) if self.independent else 1, model.settings.latent
        latent = model.prior.blend(weights, torch.randn(shape, generator=self.decoding.generator))
        return model.condition(latent, weights.expand(draws, -1))

    def _misfit(self, tokens: Tensor, weights: Tensor, blended: bool) -> Tensor:
        """How far the model's own classifier finds each sentence from the weights asked for.

        It is flat once a sentence is close enough, so selection does not favour caricatures.
        """
        if not self.select:
            return torch.zeros(len(tokens))
        found = self.coder.autoencoder.classifier(tokens).softmax(1)
        return ((found - weights).abs().sum(1) / 2).clamp(min=_CLOSE_ENOUGH if blended else 0.3)

    def _fault(self, text: str, ended: bool) -> str | None:
        code = sentence_hash(text)
        if not text.strip() or "\ufffd" in text:
            return "empty or garbled"
        if not (self.coder.config.base or self.coder.seen.has_every_word(text)):
            return "with an invented word"
        if not ended or loops(text):
            return "looping"
        if code in self.written:
            return "repeated"
        if self.coder.seen.has_sentence(text):
            return "copied from the training data"
        self.written.add(code)
        return None
