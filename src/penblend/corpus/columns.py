"""Which of a table's columns hold the text and the style, or the two sides of pairs."""

import re
from collections.abc import Collection, Sequence

from penblend.corpus.corpus import PAIR_STYLES, style_key
from penblend.corpus.layout import NO_STYLE, STYLE_NAMES, TEXT_NAMES, Layout
from penblend.corpus.naming import name_key
from penblend.corpus.tables import Table
from penblend.errors import PenblendError, TooManyStyles
from penblend.text.limits import MAX_STYLES

_SAMPLE_ROWS = 3000
_PROSE = re.compile(r"[^\W\d_].* .*[^\W\d_]|[^\x00-\u0dff]{4}", re.DOTALL)
_SERIAL = re.compile(r"(^|[\W_])(id|index|row|no|number|date|time|url)($|[\W_])")


def pair_columns(table: Table, layout: Layout) -> tuple[int, int] | None:
    if layout.source and layout.target:
        source, target = _find(table, layout.source), _find(table, layout.target)
        if style_key(table.names[source]) == style_key(table.names[target]):
            raise PenblendError("--source and --target must name different columns.")
        return source, target
    sources, targets = (_named(table, {name}) for name in PAIR_STYLES)
    if layout.text or layout.style or _named(table, {"text"}) or not (sources and targets):
        return None
    return _textual(table, sources[0]), _textual(table, targets[0])


def attribute_columns(table: Table, names: Sequence[str], pair: tuple[int, int]) -> list[int]:
    found = list(dict.fromkeys(_find(table, name) for name in names))
    if sides := [index for index in found if index in pair]:
        raise PenblendError(f"{_listed(table, sides)} is a side of the pairs, and no attribute.")
    return found


def columns_named(table: Table, names: Sequence[str]) -> dict[str, int]:
    """Find the columns for those of the names that the table has."""
    return {name: found[0] for name in names if (found := _named(table, {style_key(name)}))}


def text_column(table: Table, layout: Layout) -> int:
    columns = range(len(table.names))
    nested = [index for index in columns if _is_nested(table, index)]
    if layout.text and (index := _find(table, layout.text)) not in nested:
        return index
    known = [index for index in _named(table, TEXT_NAMES) if index not in nested]
    if layout.text or (nested and not known and _size(table, nested) > _size(table, columns) / 2):
        raise PenblendError(
            f"{table.origin} is mostly records, in a format that penblend does not know: "
            f"{_listed(table, nested)} holds lists or objects. Give a table with a column of "
            "sentences, and name it with --text."
        )
    prose = [index for index in columns if index not in nested and _is_prose(table, index)]
    found = (
        [index for index in _named(table, {"text"}) if index in known]
        or [index for index in known if index in prose]
        or prose
        or known
        or (list(columns) if len(columns) == 1 else [])
    )
    if len(found) != 1:
        problem = "could each be the text" if found else "do not look like sentences"
        raise PenblendError(
            f"{table.origin}: the columns {_listed(table, found or columns)} {problem}. "
            "Choose with --text, or for pairs with --source and --target."
        )
    return _textual(table, found[0])


def style_column(table: Table, layout: Layout, text: int) -> int | None:
    """Find the column of styles, or return None if the sentences have no labels."""
    if layout.style == NO_STYLE and not _named(table, {NO_STYLE}):
        return None
    others = [i for i in range(len(table.names)) if i != text and not _is_binary(table, i)]
    others = [i for i in others if _distinct(table, i)]
    if layout.style:
        found = [_find(table, layout.style)]
    else:
        found = (
            _holding(table, others, layout.only)
            or _named(table, {"style"})
            or _named(table, {"label"})
            or _named(table, STYLE_NAMES)
            or [i for i in others if _distinct(table, i) > 1 and _is_labels(table, i)]
            or [i for i in others if len(others) == 1 and not _is_serial(table, i)]
        )
    if len(found) > 1:
        raise PenblendError(
            f"{table.origin}: the columns {_listed(table, found)} could each be the style. "
            "Choose with --style."
        )
    if found and not layout.only and not _is_labels(table, found[0]):
        values = len(set(map(style_key, table.column(found[0]))) - {""})
        raise (TooManyStyles if values > MAX_STYLES else PenblendError)(
            f"{table.origin}: the column {_listed(table, found)} is unlikely to hold styles: it "
            f"has {values:,} different values in {len(table.rows):,} "
            f"rows, and the limit is {MAX_STYLES}. Name another with --style, keep some with "
            "--only, or give --style none."
        )
    return _textual(table, found[0]) if found else None


def _find(table: Table, wanted: str) -> int:
    if len(found := _named(table, {style_key(wanted)})) == 1:
        return _textual(table, found[0])
    if not found and wanted.isdecimal() and 1 <= int(wanted) <= len(table.names):
        return _textual(table, int(wanted) - 1)
    raise PenblendError(
        f"{table.origin} has {'several columns' if found else 'no column'} {wanted!r}. Give a name "
        f"or number from: {_listed(table, range(len(table.names)))}."
    )


def _is_binary(table: Table, index: int) -> bool:
    return any(isinstance(row[index], bytes) for row in table.rows)


def _textual(table: Table, index: int) -> int:
    """Return the column that was chosen, unless it holds bytes that could not be decoded."""
    if _is_binary(table, index):
        raise PenblendError(
            f"{table.origin}: the column {_listed(table, [index])} holds bytes that are not text. "
            "Give --encoding, or name another column."
        )
    return index


def _named(table: Table, names: Collection[str]) -> list[int]:
    return [index for index, name in enumerate(table.names) if style_key(name) in names]


def _holding(table: Table, columns: Sequence[int], names: Sequence[str]) -> list[int]:
    """Find the column that has all of these names, if there is just one."""
    if not (wanted := set(map(name_key, names))):
        return []
    found = [i for i in columns if wanted <= set(map(name_key, set(table.column(i))))]
    return found if len(found) == 1 else []


def _listed(table: Table, columns: Sequence[int]) -> str:
    return ", ".join(repr(table.names[index][:40]) for index in columns[:20])


def _values(table: Table, index: int) -> list[str]:
    return [key for cell in table.column(index, _SAMPLE_ROWS) if (key := style_key(cell))]


def _distinct(table: Table, index: int) -> int:
    return len(set(_values(table, index)))


def _is_labels(table: Table, index: int) -> bool:
    return _distinct(table, index) <= min(MAX_STYLES, max(len(_values(table, index)) // 2, 5))


def _size(table: Table, columns: Sequence[int]) -> int:
    return sum(len(cell) for index in columns for cell in table.column(index, _SAMPLE_ROWS))


def _is_nested(table: Table, index: int) -> bool:
    cells = [row[index] for row in table.rows[:_SAMPLE_ROWS] if row[index] is not None]
    return sum(isinstance(cell, list | dict) for cell in cells) > len(cells) / 2


def _is_prose(table: Table, index: int) -> bool:
    values = _values(table, index)
    sentences = sum(bool(_PROSE.search(value[:200])) for value in values)
    repeats = len(set(values)) <= min(MAX_STYLES, len(values) // 2)
    short = sum(map(len, values)) < 20 * len(values)
    return sentences > len(values) / 2 and not (repeats and short)


def _is_serial(table: Table, index: int) -> bool:
    numbers = not any(character.isalpha() for value in _values(table, index) for character in value)
    return numbers or bool(_SERIAL.search(style_key(table.names[index])))
