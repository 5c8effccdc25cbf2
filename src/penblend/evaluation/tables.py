"""A report's scores as cells of text."""

from collections.abc import Mapping
from typing import Any

TITLES = {
    "judge": "The judge's own accuracy",
    "samples": "Samples",
    "pools": "Samples, by pool",
    "confusion": "The judge's votes, %",
    "rewrites": "Rewrites",
}
_DECIMALS = {"jsd": 3, "d1": 3, "d2": 3, "entropy": 2}


def cells(rows: Mapping[str, Mapping[str, Any]]) -> list[list[str]]:
    """A header, then the rows. ± is half the width of the 95% interval."""
    widest_first = sorted(rows.values(), key=len)[::-1]
    columns = list(dict.fromkeys(name for row in widest_first for name in row))
    body = (
        [name, *(_cell(row.get(c), _DECIMALS.get(c, 1)) for c in columns)]
        for name, row in rows.items()
    )
    return [["", *columns], *body]


def _cell(score: Any, decimals: int) -> str:
    if isinstance(score, Mapping):
        return f"{score['value']:.{decimals}f} ±{(score['high'] - score['low']) / 2:.{decimals}f}"
    return "" if score is None else f"{score:.{decimals}f}"
