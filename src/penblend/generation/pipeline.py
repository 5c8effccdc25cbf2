"""New sentences: draw, filter and select."""

import math
import warnings
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import torch

from penblend.corpus.corpus import sentence_hash
from penblend.engines.protocols import Decoding, Draft, Sampler
from penblend.errors import PenblendError, PenblendWarning
from penblend.generation.orders import Order
from penblend.metrics.loops import loops
from penblend.styles.target import Target
from penblend.styles.weights import describe_weights

_FEWEST_DRAWS = 16
_DRAWS_ALLOWED = 10  # times the pool that is needed
_STYLE_POOL, _BLEND_POOL = 1.15, 2.5  # draws for each sentence kept, when selecting


class Sample(str):
    """A generated sentence: an ordinary string that also knows its `style`."""

    style: str

    def __new__(cls, text: str, style: str = "") -> Self:
        sample = super().__new__(cls, text)
        sample.style = style
        return sample


@dataclass
class Generation:
    """One call: it remembers what it wrote, and why it threw drafts away."""

    sampler: Sampler
    decoding: Decoding
    independent: bool
    raw: bool
    written: set[int] = field(default_factory=set)
    rejected: Counter[str] = field(default_factory=Counter)

    def of(self, orders: Sequence[Order], styles: Sequence[str]) -> list[Sample]:
        """Shuffled, and with a warning if there are too few."""
        samples = [
            Sample(text, describe_weights(target.weights, styles))
            for count, target in orders
            for text in self._sentences(count, target)
        ]
        if len(samples) < (wanted := sum(count for count, _ in orders)):
            reasons = ", ".join(f"{k:,} {why}" for why, k in self.rejected.most_common())
            warnings.warn(
                f"Only {len(samples):,} of {wanted:,} sentences passed the filters ({reasons}). "
                "Raise the temperature, or ask for raw samples.",
                PenblendWarning,
                stacklevel=4,
            )
        places = torch.randperm(len(samples), generator=self.decoding.generator)
        return [samples[place] for place in places.tolist()]

    def _sentences(self, count: int, target: Target) -> list[str]:
        if target.is_blend and not self.sampler.blends:
            raise PenblendError(
                "This model has a network for each style, so it cannot blend. Use mix."
            )
        selects = self.sampler.selects and not self.raw
        surplus = _BLEND_POOL if target.is_blend else _STYLE_POOL
        pool = math.ceil(count * surplus) if selects else count
        allowed = _DRAWS_ALLOWED * max(pool, _FEWEST_DRAWS)
        kept: list[Draft] = []
        while len(kept) < pool and allowed > 0:
            lacking = max(pool - len(kept), _FEWEST_DRAWS)
            drafts = self.sampler.draw(target, lacking, self.decoding, self.independent, selects)
            allowed -= len(drafts)
            for draft in drafts:
                if not self.raw and (fault := self._fault(draft)):
                    self.rejected[fault] += 1
                else:
                    kept.append(draft)
        best = sorted(range(len(kept)), key=lambda place: kept[place].misfit)[:count]
        return [kept[place].text.strip() for place in sorted(best)]

    def _fault(self, draft: Draft) -> str | None:
        text, code = draft.text, sentence_hash(draft.text)
        if not text.strip() or "\ufffd" in text:
            return "empty or garbled"
        if self.sampler.invents_a_word(text):
            return "with an invented word"
        if not draft.ended or loops(text):
            return "looping"
        if code in self.written:
            return "repeated"
        if self.sampler.was_trained_on(text):
            return "copied from the training data"
        self.written.add(code)
        return None
