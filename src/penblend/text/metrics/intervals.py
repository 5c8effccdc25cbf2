"""Scores with 95% intervals, from resampling the sentences."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 200

Counts = NDArray[np.float64]


class Resampled(NamedTuple):
    """It holds a measure of the real sentences, and of each resample of them."""

    value: float
    resamples: Counts

    def rounded(self) -> dict[str, float]:
        """Give the value and the ends of its interval, as a report holds them."""
        low, high = np.percentile(self.resamples, [2.5, 97.5])
        numbers = {"value": self.value, "low": low, "high": high}
        return {name: round(float(number), 4) for name, number in numbers.items()}


def bootstrap(
    statistics: ArrayLike, measure: Callable[[Counts], float], random: np.random.Generator
) -> Resampled:
    """`statistics` has a row of counts for each sentence, and `measure` reads their sums."""
    rows = np.asarray(statistics, dtype=float)
    flat, size = rows.reshape(len(rows), -1), len(rows)
    times_drawn = (
        np.bincount(random.integers(size, size=size), minlength=size) for _ in range(RESAMPLES)
    )
    resamples = [measure((times @ flat).reshape(rows.shape[1:])) for times in times_drawn]
    return Resampled(float(measure(rows.sum(0))), np.array(resamples))


def bootstrap_mean(values: ArrayLike, random: np.random.Generator) -> Resampled:
    size = np.size(values)
    return bootstrap(values, lambda total: float(total) / size, random)


def half_sample(
    size: int, measure: Callable[[NDArray[np.bool_]], float], random: np.random.Generator
) -> Resampled:
    """Resample a measure of variety, which a bootstrap's duplicates would lower.

    Random halves vary about as much as whole new pools would, so their spread is set around
    the whole pool's value. `measure` takes a mask of the sentences.
    """
    value = measure(np.ones(size, dtype=bool))
    halves = np.array(
        [measure(random.permutation(size) < (size + 1) // 2) for _ in range(RESAMPLES)]
    )
    return Resampled(value, value + halves - halves.mean())


def average(parts: list[Resampled]) -> Resampled:
    value = float(np.mean([part.value for part in parts]))
    return Resampled(value, np.mean([part.resamples for part in parts], axis=0))
