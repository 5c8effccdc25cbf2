"""Rows as the text of a CSV, TSV or JSON Lines file."""

import json
import re
from collections.abc import Sequence
from typing import Any

from penblend.corpus.delimited import joined_cells
from penblend.corpus.table_files import JSON_KINDS, cell_text
from penblend.corpus.tables import FORMULA, Table

REWRITTEN, *_ = RESULT_COLUMNS = ("rewritten", "status", "reason")  # what a rewritten table gains
SEPARATORS = {".csv": ",", ".tsv": "\t"}
# -1e-05, -1 234,5 €, -$5, +3 %, -inf, and the lone dash that stands for no value
_NUMBER = re.compile(
    r"\s*[+-]\s?[$€£¥]?(?:[\d.,][\d.,'’\s]*(?:e[+-]?\d+\s?)?[%$€£¥]?|inf|infinity|nan)?\s*",
    re.IGNORECASE,
)
# With no quoting, such a cell would be cut in two, or lose its quotation marks and be run.
_UNSAFE_BARE = re.compile(rf'[\t\r\n]|^"+{FORMULA.pattern}')


def json_line(record: dict[str, Any]) -> str:
    # Readers differ on whether these three break a line, so they are escaped.
    text = json.dumps(record, ensure_ascii=False, default=cell_text)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


def table_header(names: Sequence[str], kind: str) -> list[str]:
    return [] if kind in JSON_KINDS else [table_line(names, names, kind)]


def table_line(names: Sequence[str], row: Sequence[Any], kind: str) -> str:
    if kind in JSON_KINDS:
        return json_line(dict(zip(names, row, strict=True)))
    return joined_cells((_guarded(cell_text(cell)) for cell in row), SEPARATORS[kind])


class WidenedTable:
    """It writes a table back with more columns. A delimited file's own cells stay as they were."""

    def __init__(self, table: Table, more_names: Sequence[str], kind: str) -> None:
        self._table, self._kind, self._names = table, kind, [*table.names]
        self._original = table.original if kind in SEPARATORS else None
        for name in more_names:
            while name in self._names:
                name += "_2"
            self._names.append(name)

    def header(self) -> list[str]:
        if self._original and len(self._original.rows) > len(self._table.rows):
            return [self.line(-1, self._names[len(self._table.names) :])]
        return table_header(self._names, self._kind)

    def line(self, index: int, more: Sequence[Any]) -> str:
        """Spell the row of this index, followed by `more` cells."""
        if not (original := self._original):
            return table_line(self._names, [*self._table.rows[index], *more], self._kind)
        place = index - len(self._table.rows)  # from the end, since there may be no header
        cells, separator = original.rows[place], SEPARATORS[self._kind]
        width, new = len(self._table.names), [_guarded(cell_text(cell)) for cell in more]
        padding = [""] * (width - len(cells))
        if separator != original.separator or not (original.is_quoted or separator == "\t"):
            return joined_cells([*cells[:width], *padding, *new], separator)
        record = original.records[place].rsplit(separator, max(len(cells) - width, 0))[0]
        for n, cell in enumerate(new):
            if cell and (original.is_quoted or _UNSAFE_BARE.search(cell)):
                new[n] = joined_cells([cell], separator)
        return separator.join([record, *padding[not cells :], *new])


def _guarded(cell: str) -> str:
    """Stop a spreadsheet from running a cell, by an apostrophe that our reader takes off."""
    return f"'{cell}" if FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
