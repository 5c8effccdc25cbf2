"""How a job reads its input, and shows its results: as lines, as a table's rows, or as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from penblend.corpus.layout import GUESS, Layout
from penblend.corpus.table_files import JSON_KINDS
from penblend.corpus.writing import table_header, table_line
from penblend.rewriting.results import Rewrite, choice_records, edit_records
from penblend.storage.outputs import table_kind
from penblend.text.differences import marked

_LINE_COLUMNS = ("source", "text", "status", "reason")


@dataclass(frozen=True, kw_only=True)
class Formats:
    layout: Layout = GUESS
    as_text: bool = False  # a file is plain text, whatever its suffix says
    all_prose: bool = False  # headings and the cells of tables are read too
    output: Path | None = None
    json: bool = False
    diff: bool = False
    scored: bool = False  # every choice is shown, with its score

    def table_kind(self) -> str | None:
        """Name the output's table format, if it has one. Refuse a format that is not text."""
        return table_kind(self.output, self.json)

    def more_columns(self, kind: str) -> list[str]:
        """Name the columns that follow a result's text, status and reason."""
        if kind in JSON_KINDS:
            return ["edits"] + ["choices"] * self.scored
        return ["score"] * self.scored

    def rows(self, result: Rewrite, kind: str) -> Iterator[list[Any]]:
        """Yield one row for a result in JSON, and one for each of its choices in a table."""
        source, status = result.source, [result.status, result.reason]
        text = self._text(source, result.text)
        if kind in JSON_KINDS:
            choices = [choice_records(source, result.choices)] if self.scored else []
            yield [text, *status, edit_records(source, result.text), *choices]
        elif self.scored and result.choices:
            yield from ([self._text(source, new), *status, score] for new, score in result.choices)
        else:
            yield [text, *status, *[""] * self.scored]

    def lines(self, results: Iterable[Rewrite]) -> Iterator[str]:
        """Yield the lines of the output, for results that are not a table's."""
        if not (kind := self.table_kind()):
            yield from (line for result in results for line in self._lines(result))
            return
        names = [*_LINE_COLUMNS, *self.more_columns(kind)]
        yield from table_header(names, kind)
        for result in results:
            for row in self.rows(result, kind):
                yield table_line(names, [result.source, *row], kind)

    def _lines(self, result: Rewrite) -> Sequence[str]:
        if not self.scored:
            return [self._text(result.source, result.text)]
        lines = [
            f"{score:.2f}\t{self._text(result.source, text)}" for text, score in result.choices
        ]
        return [*(lines or [f"\t{result.source}"]), ""]

    def _text(self, source: str, text: str) -> str:
        return marked(source, text) if self.diff else text
