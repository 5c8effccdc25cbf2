"""Keeping the best of more drafts than were asked for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from penblend.protocols import Draft
from penblend.text.metrics.words import words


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
