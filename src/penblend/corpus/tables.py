"""A table with its header found, and its titles and blank rows set aside."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from penblend.corpus.corpus import PAIR_STYLES, style_key
from penblend.corpus.delimited import Split, usual_width
from penblend.corpus.layout import STYLE_NAMES, TEXT_NAMES, Layout
from penblend.corpus.table_files import cell_text, check_width, decoded_rows, read_cells
from penblend.errors import PenblendError
from penblend.text.files import decoded_again

# A spreadsheet runs a cell that starts so, unless an apostrophe comes first.
FORMULA = re.compile(r"'*\s*[=+@-]")

_KNOWN_NAMES = {*TEXT_NAMES, *STYLE_NAMES, *PAIR_STYLES}
_TITLE_ROWS = 20
_SAMPLE_ROWS = 5000


@dataclass
class Table:
    origin: str
    names: list[str]
    rows: list[list[Any]]  # each as long as `names`
    skipped: Counter[str]
    original: Split | None = None  # of delimited text to write back: any header, and then the rows

    def column(self, index: int, most: int | None = None) -> list[str]:
        """List a column's cells as text, or with `most`, an even sample of them."""
        stride = len(self.rows) // most + 1 if most else 1
        cells = [cell_text(row[index]) for row in self.rows[::stride]]
        # One cell may decode again by chance, but most of a column does not.
        decodes = [decoded_again(cell) != cell for cell in cells if not cell.isascii()]
        return list(map(decoded_again, cells)) if sum(decodes) > len(decodes) / 2 else cells


def is_frame(data: object) -> bool:
    return hasattr(data, "columns")


def frame_table(frame: Any) -> Table:
    """Make a table of a data frame from pandas or Polars."""
    names = list(frame.columns)
    check_width(len(names), "The data frame")
    if len(set(names)) < len(names):
        raise PenblendError("The data frame has two columns of one name. Rename one.")
    rows = decoded_rows((frame[name].to_list() for name in names), None)
    return Table("The data frame", list(map(str, names)), rows, Counter())


def read_table(
    path: Path, layout: Layout, most: int | None = None, empty_rows: bool = False
) -> Table:
    """Read a table. With `empty_rows`, keep those among the others, so as to write it back."""
    cells = read_cells(path, layout, most)
    check_width(max(map(len, cells.rows), default=0), path)
    rows = list(filter(_is_filled, cells.rows))
    skipped = Counter({"empty rows": len(cells.rows) - len(rows)})
    if not rows:
        raise PenblendError(f"{path} is empty. It needs a column of sentences.")
    if cells.names is not None:
        return Table(str(path), cells.names, cells.rows if empty_rows else rows, +skipped)
    start, headed = _first_row(rows, layout)
    skipped["rows above the table"] = start
    first = rows[start]
    width = max(len(first), usual_width(rows[start:])[0] * (not headed))
    named = [name.strip() for name in first] if headed else [""] * width
    places = [place for place, row in enumerate(cells.rows) if _is_filled(row)][start:]
    kept, body = places[:headed], []
    for place in range(places[0] + headed, places[-1] + 1) if empty_rows else places[headed:]:
        row = cells.rows[place]
        if any(cell.strip() for cell in row[width:]):
            raise PenblendError(
                f"{path}: the row that starts {row[0][:30]!r} has {len(row)} cells, and the table "
                f"has {width} columns. Put quotes around text that holds the separator."
            )
        if headed and row == first:
            skipped["repeated headers"] += 1
        else:
            kept.append(place)
            body.append([_unguarded(cell) for cell in row[:width]] + [""] * (width - len(row)))
    names = [name or f"column {number}" for number, name in enumerate(named, 1)]
    table = Table(str(path), names, body, +skipped)
    if empty_rows and (split := cells.split):
        table.original = split._replace(
            rows=[split.rows[place] for place in kept],
            records=[split.records[place] for place in kept],
        )
    return table


def _is_filled(row: list[Any]) -> bool:
    return any(cell_text(cell).strip() for cell in row)


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _first_row(rows: list[list[str]], layout: Layout) -> tuple[int, bool]:
    """Find where the table starts, and whether that row is a header."""
    sample = rows[:_TITLE_ROWS] + rows[_TITLE_ROWS :: len(rows) // _SAMPLE_ROWS + 1]
    filled = [[cell for cell in row if cell.strip()] for row in sample]
    full = min(usual_width(filled)[0], 2)
    starts = [place for place, row in enumerate(filled[:_TITLE_ROWS]) if len(row) >= full] or [0]
    given = {
        style_key(n) for n in (layout.text, layout.style, layout.source) if n and not n.isdigit()
    }
    named = {
        place: len({style_key(cell) for cell in rows[place]} & (_KNOWN_NAMES | given))
        for place in starts
        if not _has_recurring_cell(rows[place], sample)
    }
    if layout.header is not False and any(named.values()):
        return max(named, key=named.__getitem__), True
    if layout.header is not None:
        return starts[0], layout.header
    prose = any(len(c.split()) > 3 or re.search(r"[.!?。]\W*$", c) for c in rows[starts[0]])
    return starts[0], starts[0] in named and not prose and full > 1


def _has_recurring_cell(row: list[str], sample: list[list[str]]) -> bool:
    """Say whether a cell comes again in its column, as a label does and a name does not."""
    return any(
        mine.strip() and mine == theirs
        for other in sample
        if other != row
        for mine, theirs in zip(row, other, strict=False)
    )
