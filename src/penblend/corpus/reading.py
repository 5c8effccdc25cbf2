"""The one way in for data: a path or Python lists, to a corpus."""

import os
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from penblend.corpus.columns import attribute_columns, pair_columns, style_column, text_column
from penblend.corpus.conversations import conversation_column, conversation_pairs
from penblend.corpus.corpus import PAIR_STYLES, UNLABELLED, Corpus, style_key, tidy
from penblend.corpus.folders import read_files, read_folder
from penblend.corpus.layout import EVERYONE, GUESS, Layout
from penblend.corpus.messages.exports import Reader, reader_of
from penblend.corpus.naming import Labels, commonest
from penblend.corpus.table_files import TABLE_KINDS, cell_text
from penblend.corpus.tables import Table, frame_table, is_frame, read_table
from penblend.corpus.text_files import file_sentences
from penblend.errors import PenblendError, PenblendWarning, TooManyStyles
from penblend.text.documents.formats import BINARY_KINDS, MARKED_KINDS
from penblend.text.documents.mail import MAIL
from penblend.text.files import kind, read_lines

Data = str | os.PathLike[str] | Iterable[Any]

_LARGE_BYTES, _FIRST_ROWS = 2**20, 3000
_UNREADABLE = {  # a suffix -> the remedy
    **dict.fromkeys([".doc", ".rtf"], "Save it as .docx or .txt"),
    **dict.fromkeys([".zip", ".tgz", ".tar", ".7z"], "Unpack it, and give the folder"),
    **dict.fromkeys([".pst", ".ost", ".olm", ".msg", ".emlx"], "Export the mail as .mbox or .eml"),
}


def read_corpus(
    data: Data,
    styles: Iterable[Any] | None = None,
    layout: Layout | None = None,
    attributes: str | Iterable[str] = (),
) -> Corpus:
    """Read data that may be stored or sent, so take several people's messages only if asked to.

    A caller that lets its user give no `only` passes no `layout`.
    """
    corpus = read_to_inspect(data, styles, layout or GUESS, attributes)
    if (count := len({*map(style_key, corpus.authors)})) > 1 and not (layout and layout.only):
        remedy = (
            f"Choose with --only NAME, or take everyone with --only {EVERYONE}."
            if layout
            else "Give one author's texts here, or use `penblend train`, `map` or `augment` with "
            f"--only NAME or --only {EVERYONE}."
        )
        raise PenblendError(
            f"{data} has messages of {count:,} authors, such as {commonest(corpus.authors)}. "
            + remedy
        )
    return corpus


def read_to_inspect(
    data: Data, styles: Iterable[Any] | None, layout: Layout, attributes: str | Iterable[str]
) -> Corpus:
    """Read data, whoever wrote it. `attributes` names further columns or items of pairs."""
    listed = attributes.split(",") if isinstance(attributes, str) else attributes
    names = [name for name in dict.fromkeys(map(tidy, map(str, listed))) if name]
    corpus = _read(data, styles, layout, names)
    if layout.only and corpus.paired:
        corpus = _chosen_side(corpus, layout.only)
    if names and not corpus.attributes:
        message = "The attributes are ignored: they are columns of a table of pairs."
        warnings.warn(message, PenblendWarning, stacklevel=4)
    return corpus


def _read(
    data: Data, styles: Iterable[Any] | None, layout: Layout, attributes: list[str]
) -> Corpus:
    if styles is None and is_frame(data):
        return _of_table(frame_table(data), layout, attributes)
    if not isinstance(data, str | os.PathLike):
        return _of_lists(data, styles, attributes, layout.only)
    if styles is not None:
        raise PenblendError("`styles` goes with a list of texts, not with a path.")
    if (path := Path(data)).is_dir():
        return read_folder(path, layout)
    if reader := export_reader(path, layout):
        return read_files([], {path: reader}, layout, f"The authors in {path}")
    if is_table(path, layout):
        _refuse_early(path, layout)
        return _of_table(read_table(path, layout), layout, attributes)
    skipped: Counter[str] = Counter()
    rows = ((text, UNLABELLED) for text in file_sentences(path, layout, skipped))
    corpus = Labels(Counter([UNLABELLED])).corpus(rows, layout.only)
    corpus.skipped.update(skipped)
    return corpus


def _chosen_side(pairs: Corpus, only: Sequence[str]) -> Corpus:
    """Make a style of one side of pairs. With both sides named, they stay pairs."""
    rows = ((text, side) for side, texts in pairs.texts.items() for text in texts)
    corpus = Labels(Counter(pairs.styles)).corpus(rows, only)
    corpus.skipped.update(pairs.skipped)
    return pairs if len(corpus.styles) == len(pairs.styles) else corpus


def export_reader(path: Path, layout: Layout) -> Reader | None:
    """Return the reader of mail or of an app's export, unless the flags describe a table."""
    as_table = layout.separator or layout.text or layout.source
    return None if as_table else reader_of(path, layout.encoding)


def is_table(path: Path, layout: Layout) -> bool:
    """Recognise a table by its suffix, by the flags, or by a tab inside nearly every line."""
    if not path.exists():
        raise PenblendError(f"There is no file or folder {path}.")
    if kind(path) in _UNREADABLE:
        remedy = _UNREADABLE[kind(path)]
        raise PenblendError(f"{path} is in no format that penblend reads. {remedy}.")
    if kind(path) in BINARY_KINDS:
        return False
    if kind(path) in TABLE_KINDS or layout.separator or layout.text or layout.source:
        return True
    if layout.lines or kind(path) in {*MARKED_KINDS, MAIL} or not path.is_file():
        return False
    with closing(read_lines(path, layout.encoding)) as lines:
        sample = [line.strip() for line in islice(lines, 100) if line.strip()]
    return len(sample) > 1 and sum("\t" in line for line in sample) >= 0.9 * len(sample)


def _refuse_early(path: Path, layout: Layout) -> None:
    """Spare the user the wait for a large table whose first rows are already over the limit."""
    if path.stat().st_size > _LARGE_BYTES and not layout.only:
        try:
            with warnings.catch_warnings(action="ignore"):  # the whole table gives them again
                _of_table(read_table(path, layout, _FIRST_ROWS), layout)
        except TooManyStyles:
            raise
        except PenblendError:  # the rest of the table may explain it
            return


def _of_table(table: Table, layout: Layout, attributes: Sequence[str] = ()) -> Corpus:
    if not table.rows:
        raise PenblendError(f"{table.origin} has a header and no rows. It needs sentences.")
    if not (layout.text or layout.source) and (turns := conversation_column(table)) is not None:
        corpus = conversation_pairs(table, turns, attributes)
    elif pair := pair_columns(table, layout):
        source, target = (table.names[index] for index in pair)
        usual = (style_key(source), style_key(target)) == PAIR_STYLES
        names = PAIR_STYLES if usual else (tidy(source), tidy(target))
        further = attribute_columns(table, attributes, pair)
        cells = zip(*map(table.column, [*pair, *further]), strict=True)
        corpus = Corpus.of_pairs(cells, names, [tidy(table.names[index]) for index in further])
        corpus.columns = {"source": source, "target": target}
    else:
        text = text_column(table, layout)
        columns, labels = {"text": table.names[text]}, [UNLABELLED] * len(table.rows)
        if (style := style_column(table, layout, text)) is not None:
            columns["style"], labels = table.names[style], table.column(style)
        rows = zip(table.column(text), labels, strict=True)
        origin = f"{table.origin}, column {columns.get('style')!r}"
        corpus = Labels(Counter(labels)).corpus(rows, layout.only, origin)
        corpus.columns = columns
    corpus.skipped.update(table.skipped)
    used = {*map(tidy, corpus.columns.values()), *corpus.attributes}
    corpus.ignored = [name for name in table.names if tidy(name) not in used]
    return corpus


def _of_lists(
    data: Iterable[Any], styles: Iterable[Any] | None, attributes: list[str], only: Sequence[str]
) -> Corpus:
    if not isinstance(data, Iterable) or isinstance(data, Mapping) or is_frame(data):
        raise PenblendError(
            "Give a path, a data frame, a list of texts with `styles`, or a list of pairs."
        )
    items = list(data)
    widths = {len(item) if isinstance(item, tuple | list) else 0 for item in items}
    if styles is None and widths == {2 + len(attributes)}:
        rows = (list(map(cell_text, item)) for item in items)
        return Corpus.of_pairs(rows, attributes=attributes)
    if any(isinstance(item, tuple | list | dict | bytes) for item in items):
        form = ", ".join([*PAIR_STYLES, *attributes])
        raise PenblendError(f"Each item must be a string, or each a ({form}) pair.")
    if styles is None or isinstance(styles, str):
        styles = [styles or UNLABELLED] * len(items)
    if len(labels := list(map(cell_text, styles))) != len(items):
        raise PenblendError(f"There are {len(items):,} texts and {len(labels):,} styles.")
    return Labels(Counter(labels)).corpus(zip(map(cell_text, items), labels, strict=True), only)
