"""Rows as the text of a CSV, TSV or JSON Lines file."""

import csv
import io
import json
import re
from collections.abc import Sequence
from typing import Any

from penblend.corpus.table_files import JSON_KINDS, cell_text
from penblend.corpus.tables import FORMULA

REWRITTEN, *_ = RESULT_COLUMNS = ("rewritten", "status", "reason")  # what a rewritten table gains
SEPARATORS = {".csv": ",", ".tsv": "\t"}
# -1e-05, -1 234,5 €, -$5, +3 %, -inf, and the lone dash that stands for no value
_NUMBER = re.compile(
    r"\s*[+-]\s?[$€£¥]?(?:[\d.,][\d.,'’\s]*(?:e[+-]?\d+\s?)?[%$€£¥]?|inf|infinity|nan)?\s*",
    re.IGNORECASE,
)


def json_line(record: dict[str, Any]) -> str:
    # Readers differ on whether these three break a line, so they are escaped.
    text = json.dumps(record, ensure_ascii=False, default=cell_text)
    return re.sub("[\x85\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", text)


def table_header(names: Sequence[str], kind: str) -> list[str]:
    return [] if kind in JSON_KINDS else [table_line(names, names, kind)]


def table_line(names: Sequence[str], row: Sequence[Any], kind: str) -> str:
    if kind in JSON_KINDS:
        return json_line(dict(zip(names, row, strict=True)))
    line = io.StringIO()
    csv.writer(line, delimiter=SEPARATORS[kind]).writerow(_guarded(cell_text(c)) for c in row)
    return line.getvalue().removesuffix("\r\n")


def _guarded(cell: str) -> str:
    """Stop a spreadsheet from running a cell, by an apostrophe that our reader takes off."""
    return f"'{cell}" if FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
