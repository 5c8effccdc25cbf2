"""Entropy and Jensen-Shannon divergence, in nats, of counts or shares."""

import numpy as np
from numpy.typing import ArrayLike


def entropy(counts: ArrayLike) -> float:
    values = np.asarray(counts, dtype=float)
    shares = values[values > 0] / values.sum()
    return float(-shares @ np.log(shares))


def jsd(first: ArrayLike, second: ArrayLike) -> float:
    p, q = (np.divide(counts, np.sum(counts)) for counts in (first, second))
    return max(entropy(p + q) - (entropy(p) + entropy(q)) / 2, 0)
