"""The cells of a table file, before anything is known of its header."""

import glob
import json
import re
import zipfile
import zlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from penblend.corpus.corpus import style_key
from penblend.corpus.delimited import Split, find_separator, head_width, joined_cells, split_cells
from penblend.corpus.layout import TEXT_NAMES, Layout
from penblend.errors import PenblendError
from penblend.text.documents.limits import MAX_UNPACKED_BYTES, check_unpacked_size
from penblend.text.files import decoding, kind, read_lines, read_text
from penblend.text.limits import MAX_COLUMNS

JSON_KINDS = {".jsonl", ".ndjson", ".json"}
WORKBOOK_KINDS = {".xlsx", ".xlsm", ".xls", ".ods"}
TABLE_KINDS = {".csv", ".tsv", ".tab", ".parquet", *JSON_KINDS, *WORKBOOK_KINDS}
_DAMAGED_ZIP = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f]")  # which no text holds
_NOTES_ROWS = 10
_HEAD_LINES = 5  # enough to find a header below a title


@dataclass
class Cells:
    rows: list[list[Any]]
    names: list[str] | None = None  # for formats that name their own columns
    split: Split | None = None  # for a file of delimited text


def cell_text(value: Any) -> str:
    """Spell a cell as text. Bytes become base64, and lists and objects become JSON."""
    if isinstance(value, str):
        return value
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if value is None or str(value) in {"nan", "<NA>", "NaT"}:  # how data frames mark a gap
        return ""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=cell_text)
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def decoded_rows(columns: Iterable[Sequence[Any]], encoding: str | None) -> list[list[Any]]:
    """Turn columns into rows. Older writers store text as bytes, so such columns are decoded."""

    def decoded(cells: Sequence[Any]) -> Sequence[Any]:
        with decoding("The table", name := encoding or "utf-8"), suppress(UnicodeError):
            texts = {cell: cell.decode(name) for cell in cells if isinstance(cell, bytes)}
            if texts and not any(map(_CONTROL.search, texts.values())):
                return [texts[cell] if isinstance(cell, bytes) else cell for cell in cells]
        return cells

    return list(map(list, zip(*map(decoded, columns), strict=True)))


def check_width(columns: int, origin: object) -> None:
    if columns > MAX_COLUMNS:
        raise PenblendError(
            f"{origin} has {columns:,} columns, and the limit is {MAX_COLUMNS:,}. Keep the columns "
            "of text and styles, with a row for each text."
        )


def read_cells(path: Path, layout: Layout, most: int | None = None) -> Cells:
    """Read a file's cells. With `most`, read only about that many rows."""
    if kind(path) in JSON_KINDS:
        records = list(_json_records(path, layout, most))
        names = list(dict.fromkeys(key for record in records for key in record))
        check_width(len(names), path)
        return Cells([[record.get(name) for name in names] for record in records], names)
    if kind(path) == ".parquet":
        return _parquet(path, layout.encoding, most)
    if kind(path) in WORKBOOK_KINDS:
        return _workbook(path, layout.sheet, most)
    remaining = islice(read_lines(path, layout.encoding), most)
    lines = list(islice(remaining, _HEAD_LINES))
    expected = "," if kind(path) == ".csv" else "\t"
    check_width(head_width(lines, layout.separator or find_separator(lines, expected)), path)
    lines += remaining
    separator = layout.separator or find_separator(lines, expected)
    if separator is None or (lines and style_key(lines[0]) in TEXT_NAMES):
        rows = [[expected.join(row)] for row in split_cells(lines, expected, str(path)).rows]
        split = Split(rows, [joined_cells(row, ",") for row in rows], ",", is_quoted=True)
    else:
        split = split_cells(lines, separator, str(path))
    return Cells(split.rows, split=split)


def _json_records(path: Path, layout: Layout, most: int | None) -> Iterator[dict[str, Any]]:
    """Yield objects that come one after another, on a line each or not, or in an array."""
    if most is None:  # an array on one line may be longer than any line of text
        text = read_text(path, layout.encoding).rstrip()
    else:
        text = "\n".join(islice(read_lines(path, layout.encoding), most))
    decoder, position = json.JSONDecoder(), 0
    while True:
        while position < len(text) and text[position] in " \t\n,\ufeff":
            position += 1
        if position == len(text):
            return
        try:
            value, position = decoder.raw_decode(text, position)
        except (json.JSONDecodeError, RecursionError) as error:
            line = text.count("\n", 0, getattr(error, "pos", position)) + 1
            raise PenblendError(f"{path}, line {line}: this is not valid JSON.") from None
        for record in value if isinstance(value, list) else [value]:
            if not isinstance(record, dict):
                line = text.count("\n", 0, position) + 1
                raise PenblendError(f'{path}, line {line}: expected an object, as {{"text": ...}}.')
            yield record


def _parquet(path: Path, encoding: str | None, most: int | None) -> Cells:
    import duckdb

    try:
        with duckdb.connect() as database:
            table = database.read_parquet(glob.escape(str(path.resolve())))
            check_width(len(table.columns), path)
            rows = (table.limit(most) if most else table).fetchall()
            return Cells(decoded_rows(zip(*rows, strict=True), encoding), table.columns)
    except duckdb.Error:
        raise PenblendError(f"{path} is not a readable Parquet file.") from None


def _workbook(path: Path, sheet: str | None, most: int | None) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    try:
        if zipfile.is_zipfile(path):  # as every workbook is, but for the old .xls
            check_unpacked_size(path, MAX_UNPACKED_BYTES)  # its parser holds no tree of XML
        book = CalamineWorkbook.from_path(path)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        if sheet is not None and sheet not in book.sheet_names:
            raise PenblendError(f"{path} has no sheet {sheet!r}. It has: {', '.join(shown)}.")
        sheets = {name: book.get_sheet_by_name(name) for name in ([sheet] if sheet else shown)}
    except (CalamineError, OSError, *_DAMAGED_ZIP):
        raise PenblendError(f"{path} is not a readable workbook.") from None
    # A cover or a few notes beside the data are not taken for it.
    tallest = max((page.height for page in sheets.values()), default=0)
    filled = [name for name, page in sheets.items() if page.height >= min(tallest, _NOTES_ROWS)]
    if tallest and len(filled) > 1:
        raise PenblendError(f"{path} has several sheets: {', '.join(filled)}. Choose with --sheet.")
    rows = sheets[filled[0]].to_python(nrows=most) if filled else []
    return Cells([[cell_text(value) for value in row] for row in rows])
