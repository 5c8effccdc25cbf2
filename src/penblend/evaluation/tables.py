"""A report's scores as cells of text."""

from collections.abc import Mapping
from typing import Any

_DECIMALS = {"jsd": 3, "d1": 3, "d2": 3, "entropy": 2}


def cells(rows: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    """A header, then the rows. ± is half the width of the 95% interval."""
    widest_first = sorted(rows.values(), key=len)[::-1]
    columns = list(dict.fromkeys(name for row in widest_first for name in row))
    body = ([name, *(cell(row.get(c), c) for c in columns)] for name, row in rows.items())
    return [["", *columns], *body]


def cell(score: Any, measure: str) -> str:
    decimals = _DECIMALS.get(measure, 1)
    if isinstance(score, Mapping):
        return f"{score['value']:.{decimals}f} ±{(score['high'] - score['low']) / 2:.{decimals}f}"
    return "" if score is None else f"{score:.{decimals}f}"
