"""New sentences: draw, filter and select."""

import math
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import torch

from penblend.corpus.corpus import sentence_hash
from penblend.corpus.styles.target import Target
from penblend.corpus.styles.weights import describe_weights
from penblend.errors import PenblendWarning
from penblend.protocols import Draft, Sampler
from penblend.text.metrics.loops import loops
from penblend.text.metrics.words import words
from penblend.writing.checks import flaw
from penblend.writing.options import GenerateOptions

_FEWEST_DRAWS = 16
_DRAWS_ALLOWED = 10  # times the pool that is needed


class Sample(str):
    """A generated sentence: an ordinary string that also knows its `style`."""

    style: str

    def __new__(cls, text: str, style: str = "") -> Self:
        sample = super().__new__(cls, text)
        sample.style = style
        return sample


@dataclass
class Selection:
    """The best drafts are often alike, so it remembers the word pairs that one call has kept."""

    similarity_penalty: float
    pairs: set[tuple[str, str]] = field(default_factory=set)

    def best(self, drafts: Sequence[Draft], count: int) -> list[Draft]:
        """Keep the best `count` drafts, in the order that they were drawn."""
        if not self.similarity_penalty:
            places = sorted(range(len(drafts)), key=lambda place: drafts[place].penalty)[:count]
            return [drafts[place] for place in sorted(places)]
        left = {place: list(pairwise(words(draft.text))) for place, draft in enumerate(drafts)}

        def cost(place: int) -> float:
            sameness = sum(pair in self.pairs for pair in left[place]) / max(len(left[place]), 1)
            return drafts[place].penalty + self.similarity_penalty * sameness

        for _ in drafts[:count]:
            self.pairs.update(left.pop(min(left, key=cost)))
        return [draft for place, draft in enumerate(drafts) if place not in left]


class Generation:
    """It serves one call, and remembers what it wrote and why it threw drafts away."""

    def __init__(self, sampler: Sampler, options: GenerateOptions) -> None:
        self.sampler, self.options, self.params = sampler, options, options.params(sampler)
        self.written: set[int] = set()
        self.rejected: Counter[str] = Counter()
        self._selection = Selection(sampler.similarity_penalty * self.params.steered)

    def rounds(self, styles: Sequence[str]) -> Iterator[list[Sample]]:
        """Yield rounds that each have their share of every style. Warn if there were too few."""
        orders = self.options.orders(self.sampler, styles)
        wanted, given = sum(count for count, _ in orders), 0
        total = math.ceil(wanted / max(self.sampler.at_once, _FEWEST_DRAWS * len(orders)))
        for turn in range(total):
            samples = [
                Sample(text, describe_weights(target.weights, styles))
                for count, target in orders
                for text in self._sentences(len(range(turn, count, total)), target)
            ]
            given += len(samples)
            places = torch.randperm(len(samples), generator=self.params.decoding.generator)
            yield [samples[place] for place in places.tolist()]
        if given < wanted:
            reasons = ", ".join(f"{k:,} {why}" for why, k in self.rejected.most_common())
            warnings.warn(
                f"Only {given:,} of {wanted:,} sentences passed the filters ({reasons}). "
                "Raise the temperature, or ask for raw samples.",
                PenblendWarning,
                stacklevel=3,
            )

    def _sentences(self, count: int, target: Target) -> list[str]:
        pool = math.ceil(count * self.sampler.surplus(target)) if self.params.steered else count
        best = self._selection.best(self.drafts(pool, target), count)
        return [draft.text.strip() for draft in best]

    def drafts(self, pool: int, target: Target) -> list[Draft]:
        """Draw about `pool` that pass the filters, or fewer if the allowed draws run out."""
        allowed = _DRAWS_ALLOWED * max(pool, _FEWEST_DRAWS)
        kept: list[Draft] = []
        while len(kept) < pool and allowed > 0:
            drafts = self.sampler.draw(target, max(pool - len(kept), _FEWEST_DRAWS), self.params)
            allowed -= len(drafts)
            for draft in drafts:
                if not self.options.raw and (fault := self._fault(draft)):
                    self.rejected[fault] += 1
                else:
                    kept.append(draft)
        return kept

    def _fault(self, draft: Draft) -> str | None:
        text, code = draft.text, sentence_hash(draft.text)
        if not draft.ended:
            return "unfinished"
        if loops(text):
            return "looping"
        if fault := flaw(text):
            return fault
        if self.sampler.invents_a_word(text):
            return "with an invented word"
        if code in self.written:
            return "repeated"
        if self.sampler.was_trained_on(text):
            return "copied from the training data"
        self.written.add(code)
        return None
