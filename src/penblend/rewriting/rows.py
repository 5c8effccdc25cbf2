"""Rewriting rows that each have their own options, with the like ones in one call."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from penblend.corpus.arguments import text_list
from penblend.corpus.columns import columns_named, pair_columns, text_column
from penblend.corpus.corpus import style_key
from penblend.corpus.layout import Layout
from penblend.corpus.styles.controls import checked_controls
from penblend.corpus.styles.target import Controls
from penblend.corpus.table_files import cell_text
from penblend.corpus.tables import Table

if TYPE_CHECKING:
    from penblend.rewriting.pipeline import Rewriting

Result = TypeVar("Result")


def row_texts(table: Table, layout: Layout) -> list[str]:
    """Find the column to rewrite, and check its cells."""
    pair = pair_columns(table, layout)
    return text_list(table.column(pair[0] if pair else text_column(table, layout)))


def row_controls(table: Table, rewriting: "Rewriting") -> list[Controls]:
    """Read each row's values of the model's attributes, but for those that the request sets."""
    engine, request = rewriting.engine, rewriting.request
    # Attributes describe a pair's target, so they say nothing of the way back.
    to, target = request.options.to, engine.config.styles[-1]
    attributes = engine.attributes if to is None or style_key(to) == style_key(target) else {}
    columns = columns_named(table, [a for a in attributes if a not in request.target.attributes])

    def controls(row: Sequence[Any]) -> Controls:
        cells = {name: cell_text(row[index]).strip() for name, index in columns.items()}
        return checked_controls({name: cell for name, cell in cells.items() if cell}, attributes)

    return list(map(controls, table.rows))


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
