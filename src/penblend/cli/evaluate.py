from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from penblend.cli.options import LayoutFlags
from penblend.cli.streams import emit
from penblend.data.layout import GUESS
from penblend.data.writing import json_line

_TITLES = {
    "judge": "The judge's own accuracy",
    "samples": "Samples",
    "pools": "Samples, by pool",
    "confusion": "The judge's votes, %",
    "rewrites": "Rewrites",
}
_DECIMALS = {"jsd": 3, "d1": 3, "d2": 3, "entropy": 2}


def evaluate(
    system: Path,
    test: Path,
    /,
    *,
    train: Path,
    to: str | None = None,
    reference: tuple[Path, ...] = (),
    pool: int = 1000,
    seed: int = 0,
    json: Annotated[bool, Parameter(help="Print one JSON object.")] = False,
    layout: LayoutFlags = GUESS,
) -> None:
    """Score a model, or another system's output, beside real text and copying.

    Parameters
    ----------
    system
        A model; or rewrites of the test set, one a line; or samples labelled with their styles.
    test
        Held-out sentences or pairs.
    train
        The data that the judge and the language model are fitted on.
    to
        The style that every rewrite should have; otherwise the one after its source's.
    reference
        A file of reference rewrites, one for each test sentence. Repeat the flag for more.
    pool
        How many samples to score for each style and blend.
    seed
        For sampling, the judge and the intervals.
    """
    from penblend.evaluation.evaluate import evaluate_files

    report = evaluate_files(system, test, train, layout, to, reference, pool, seed)
    emit([json_line(report)] if json else report_lines(report))


def report_lines(report: Mapping[str, Any]) -> Iterator[str]:
    for key, title in _TITLES.items():
        if report.get(key):
            yield from [title, "", *table_lines(report[key]), ""]
    yield "Settings"
    yield from (f"  {name}: {value}" for name, value in report["settings"].items())


def table_lines(rows: Mapping[str, Mapping[str, Any]]) -> Iterator[str]:
    """A Markdown table, aligned for a terminal. ± is half the width of the 95% interval."""
    columns = list(
        dict.fromkeys(name for row in sorted(rows.values(), key=len)[::-1] for name in row)
    )
    cells = [["", *columns]]
    cells += [
        [name, *(_cell(row.get(c), _DECIMALS.get(c, 1)) for c in columns)]
        for name, row in rows.items()
    ]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for line in cells:
        yield "| " + " | ".join(map(str.ljust, line, widths)) + " |"


def _cell(score: Any, decimals: int) -> str:
    if isinstance(score, Mapping):
        return f"{score['value']:.{decimals}f} ±{(score['high'] - score['low']) / 2:.{decimals}f}"
    return "" if score is None else f"{score:.{decimals}f}"
