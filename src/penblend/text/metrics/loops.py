"""Text that a decoder got stuck in."""

from itertools import groupby

from penblend.text.metrics.words import words

_LONGEST_MARK = 6  # "..." and "!!!" are one mark each


def loops(text: str) -> bool:
    """Say whether a word or two comes three times running, or a longer phrase twice."""
    units: list[str] = []
    for unit, repeats in groupby(words(text.replace("-", " - "))):
        count = len(list(repeats))
        units += [unit] * (count if unit[-1].isalnum() or count > _LONGEST_MARK else 1)
    if len(set(units)) >= len(units) - 1:  # any loop repeats at least two
        return False
    for period in range(1, min(len(units) // 2, 12) + 1):
        run = 0
        for unit, later in zip(units, units[period:], strict=False):
            run = run + 1 if unit == later else 0
            if run >= period * (2 if period < 3 else 1):
                return True
    return False
