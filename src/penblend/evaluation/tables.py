"""A report as lines of text, with its scores in tables."""

from collections.abc import Iterator, Mapping
from typing import Any

from penblend.evaluation import wording
from penblend.evaluation.evaluate import Evaluation

_DECIMALS = {"jsd": 3, "d1": 3, "d2": 3, "entropy": 2}


def report_lines(evaluation: Evaluation, heading: str) -> Iterator[str]:
    tables = wording.shown_tables(evaluation)
    yield from [heading, "", *wording.verdicts(tables), wording.CAUTION, ""]
    for key, rows in tables.items():
        yield from [wording.TITLES[key], "", *table_lines(rows), ""]
        if key in ("rewrites", "samples"):
            yield from [*(f"  {name}: {text}" for name, text in wording.meanings(rows).items()), ""]
    yield "Settings"
    yield from (f"  {line}" for line in wording.settings_lines(evaluation.report))


def table_lines(rows: wording.Rows) -> Iterator[str]:
    """Write a Markdown table, aligned for a terminal."""
    table = cells(rows)
    widths = [max(3, *map(len, column)) for column in zip(*table, strict=True)]
    table.insert(1, ["-" * width for width in widths])
    for line in table:
        yield "| " + " | ".join(map(str.ljust, line, widths)) + " |"


def cells(rows: wording.Rows) -> list[list[str]]:
    """Give a header, and then the rows. ± is half the width of the 95% interval."""
    widest_first = sorted(rows.values(), key=len)[::-1]
    columns = list(dict.fromkeys(name for row in widest_first for name in row))
    body = ([name, *(cell(row.get(c), c) for c in columns)] for name, row in rows.items())
    return [["", *columns], *body]


def cell(score: Any, measure: str) -> str:
    decimals = _DECIMALS.get(measure, 1)
    if isinstance(score, Mapping):
        return f"{score['value']:.{decimals}f} ±{(score['high'] - score['low']) / 2:.{decimals}f}"
    return "" if score is None else f"{score:.{decimals}f}"
