"""Rewriting rows that each have their own options, with the like ones in one call."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

from penblend.corpus.columns import columns_named, pair_columns, text_column
from penblend.corpus.corpus import style_key
from penblend.corpus.layout import Layout
from penblend.corpus.styles.target import Controls
from penblend.corpus.table_files import cell_text
from penblend.corpus.tables import Table

Result = TypeVar("Result")


class TableRows:
    """A column with an attribute's name sets it for each row, unless `controls` does for all."""

    def __init__(
        self, table: Table, layout: Layout, attributes: Iterable[str], controls: Controls
    ) -> None:
        pair, given = pair_columns(table, layout), set(map(style_key, controls))
        self._column, self._controls = pair[0] if pair else text_column(table, layout), controls
        self._columns = columns_named(table, [a for a in attributes if style_key(a) not in given])

    def text(self, row: Sequence[Any]) -> str:
        return cell_text(row[self._column])

    def rewritten(
        self, rewrite: Callable[..., list[Result]], rows: Sequence[Sequence[Any]]
    ) -> list[Result]:
        options = [{"controls": {**self._controls, **self._attributes(row)}} for row in rows]
        return rewrite_rows(rewrite, list(map(self.text, rows)), options)

    def _attributes(self, row: Sequence[Any]) -> dict[str, str]:
        cells = {name: cell_text(row[index]).strip() for name, index in self._columns.items()}
        return {name: cell for name, cell in cells.items() if cell}


def rewrite_rows(
    rewrite: Callable[..., list[Result]], texts: Sequence[str], options: Sequence[Mapping[str, Any]]
) -> list[Result]:
    alike: dict[str, list[int]] = {}
    for place, row in enumerate(options):
        alike.setdefault(repr(row), []).append(place)
    results: dict[int, Result] = {}
    for places in alike.values():
        answers = rewrite([texts[place] for place in places], **options[places[0]])
        results.update(zip(places, answers, strict=True))
    return [results[place] for place in range(len(texts))]
