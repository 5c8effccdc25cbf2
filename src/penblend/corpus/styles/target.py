"""What a text should be like."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from penblend.corpus.styles.weights import normalised

Controls = Mapping[str, float | str]


@dataclass(frozen=True)
class Target:
    """A weight for each of a model's styles, summing to one, and attributes such as a length."""

    weights: Sequence[float]
    attributes: Controls = field(default_factory=dict)

    @classmethod
    def named(cls, name: str, styles: Sequence[str], attributes: Controls | None = None) -> Self:
        return cls(normalised({name: 1}, styles), attributes or {})

    @property
    def style(self) -> int:
        """Return the index of the heaviest style."""
        return self.weights.index(max(self.weights))

    @property
    def is_blend(self) -> bool:
        return sum(weight > 0 for weight in self.weights) > 1
