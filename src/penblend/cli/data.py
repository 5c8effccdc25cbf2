"""Reading a command's data, with a warning of each flag that cannot apply to it."""

import warnings
from pathlib import Path

from penblend.corpus.corpus import Corpus
from penblend.corpus.layout import NO_STYLE, Layout
from penblend.corpus.reading import export_reader, is_table, read_corpus
from penblend.corpus.table_files import JSON_KINDS, WORKBOOK_KINDS
from penblend.errors import PenblendWarning
from penblend.text.files import kind


def read_data(path: Path, layout: Layout, attributes: str = "") -> Corpus:
    warn_of_unread_flags(path, layout)
    return read_corpus(path, layout=layout, attributes=attributes)


def warn_of_unread_flags(path: Path, layout: Layout) -> None:
    if export_reader(path, layout):
        _warn_of_unused(layout, "mail or a chat", {"encoding"})
    else:
        _warn_of_unused(layout, *_used_flags(path, layout))


def warn_of_idle_flags(path: Path, layout: Layout) -> None:
    if layout.only:
        message = "--only is ignored: it chooses among the styles of data to learn from."
        warnings.warn(message, PenblendWarning, stacklevel=1)
    _warn_of_unused(layout, *_used_flags(path, layout))


def _warn_of_unused(layout: Layout, what: str, used: set[str]) -> None:
    for name, value in vars(layout).items():
        if value is not None and name != "only" and name not in used:
            message = f"--{name} is ignored: it does not apply to {what}."
            warnings.warn(message, PenblendWarning, stacklevel=1)


def _used_flags(path: Path, layout: Layout) -> tuple[str, set[str]]:
    if path.is_dir():
        return "a folder", {"encoding", "lines", *["style"] * (layout.style == NO_STYLE)}
    if not is_table(path, layout):
        return "plain text", {"encoding", "lines"}
    columns = {"source", "target"} if layout.source else {"text", "style"}
    what = f"a {kind(path)} table{' of pairs' if layout.source else ''}"
    if kind(path) in WORKBOOK_KINDS:
        return what, columns | {"header", "sheet"}
    if kind(path) in {*JSON_KINDS, ".parquet"}:
        return what, columns | {"encoding"}
    return what, columns | {"header", "separator", "encoding"}
