"""Splitting lines into cells: which separator, and whether quotes are syntax or text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

from penblend.errors import PenblendError
from penblend.text.limits import MAX_LINE_CHARACTERS

Rows = list[list[str]]

_SAMPLE_LINES = 300
_QUOTED_CELL = re.compile(r'"(?:[^"]|"")*"')


class Split(NamedTuple):
    """It has a file's cells, and each row as the file spells it."""

    rows: Rows
    records: Sequence[str]
    separator: str
    is_quoted: bool  # whether its quotation marks are syntax


def _reader(lines: Iterable[str], **dialect: Any) -> Any:
    # The csv module's own limit on a cell is below ours.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    return csv.reader(lines, **dialect)


def usual_width(rows: Iterable[Sequence[str]]) -> tuple[int, float]:
    """Find the commonest number of cells in a filled row, and the share of rows that have it."""
    widths = Counter(len(row) for row in rows if any(row))
    width, count = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
    return width, count / max(widths.total(), 1)


def find_separator(lines: Sequence[str], expected: str) -> str | None:
    """Find the separator that cuts rows most evenly, or return None for a single column."""
    sizes = enumerate(accumulate(map(len, lines[:_SAMPLE_LINES])))
    sample = [lines[place] for place, size in sizes if size <= MAX_LINE_CHARACTERS]
    evenness = {}
    for separator in dict.fromkeys([expected, "\t", ";", "|", ","]):
        quoted = _reader(sample, delimiter=separator)
        raw = (line.split(separator) for line in sample)
        readings = usual_width(quoted), usual_width(raw)
        evenness[separator] = max((share for width, share in readings if width > 1), default=0)
    best = max(evenness, key=evenness.__getitem__)
    return best if evenness[best] else None


def head_width(lines: Sequence[str], separator: str | None) -> int:
    """Count the cells in the widest of a table's first lines."""
    return max(map(len, _reader(lines, delimiter=separator)), default=0) if separator else 1


def split_cells(lines: Sequence[str], separator: str, name: str) -> Split:
    raw = [line.split(separator) for line in lines]
    unquoted = Split(raw, lines, separator, is_quoted=False)
    if not any('"' in line for line in lines):
        return unquoted._replace(is_quoted=separator != "\t")
    # Spaces around a cell are its text, unless they are typed around its quotation marks.
    spaced = re.compile(rf'(?:^|{re.escape(separator)}) +"')
    reader = _reader(
        (re.sub('(?<=") +$', "", line) + "\n" for line in lines),
        delimiter=separator,
        strict=True,
        skipinitialspace=any(map(spaced.search, lines)),
    )
    quoted: Rows = []
    records: list[str] = []
    start = 1
    try:
        for row in reader:
            quoted.append(row)
            records.append("\n".join(lines[start - 1 : reader.line_num]))
            start = reader.line_num + 1
    except csv.Error:
        if separator == "\t" or usual_width(raw)[1] == 1:
            return unquoted
        raise PenblendError(
            f"{name}, line {start}: a quotation mark is not closed where its cell ends. Inside a "
            'quoted cell, write it twice: "".'
        ) from None
    if usual_width(quoted)[1] <= usual_width(raw)[1]:
        if len(quoted) < len(raw) and usual_width(raw)[1] == 1:  # two stray quotes joined rows
            return unquoted
        if separator == "\t" and not _written_with_quoting(raw):
            return unquoted
    return Split(quoted, records, separator, is_quoted=True)


def joined_cells(cells: Iterable[str], separator: str) -> str:
    """Spell a row, with quotation marks around the cells that need them."""
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def _written_with_quoting(raw: Rows) -> bool:
    """Look for evidence of quoting, which tab-separated files seldom use."""
    cells = [cell for row in raw for cell in row]
    with_quotes = [cell for cell in cells if '"' in cell]
    if not all(map(_QUOTED_CELL.fullmatch, with_quotes)):
        return False
    escapes = any('""' in cell[1:-1] for cell in with_quotes)
    quotes_all = all('"' in cell for cell in next(filter(any, raw)))
    quotes_commas = all(("," in cell) == ('"' in cell) for cell in cells)  # as Excel does
    return escapes or quotes_all or quotes_commas
