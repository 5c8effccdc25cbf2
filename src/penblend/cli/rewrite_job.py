"""`rewrite` from each kind of input to each kind of output."""

import re
import sys
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import penblend
from penblend.cli.streams import chunks, emit, new_file, table_kind
from penblend.corpus.layout import Layout
from penblend.corpus.table_files import JSON_KINDS
from penblend.corpus.tables import read_table
from penblend.corpus.writing import RESULT_COLUMNS, table_header, table_line
from penblend.documents.formats import BINARY_KINDS, MARKED_KINDS, PLAIN_KINDS, WORD, text_passages
from penblend.documents.passages import SPOILED, Passage
from penblend.documents.plain import plain_passages
from penblend.documents.word import WordDocument
from penblend.errors import PenblendError, PenblendWarning
from penblend.rewriting.rows import TableRows
from penblend.text.differences import marked
from penblend.text.files import encoding_of, kind

if TYPE_CHECKING:
    from penblend import Model, Rewrite

_LINE_COLUMNS = ("source", "text", "status", "reason")
_LINE_END = re.compile(r"(\r\n|\r|\n)")


class _Line(NamedTuple):
    source: str
    text: str
    reason: str
    ending: str = "\n"


@dataclass
class RewriteJob:
    folder: Path
    options: dict[str, Any]  # of `Model.rewrite`
    output: Path | None
    json: bool
    diff: bool
    reasons: Counter[str] = field(default_factory=Counter)  # why texts were left

    def of_lines(self, lines: Iterable[str], layout: Layout, typed: bool) -> None:
        passages = plain_passages((f"{line}\n" for line in lines), bool(layout.wrapped))
        self._emit(self._lines(passages, typed, "utf-8"))

    def of_table(self, path: Path, layout: Layout) -> None:
        usual = ".jsonl" if kind(path) in JSON_KINDS else ".tsv" if kind(path) == ".tsv" else ".csv"
        emit(
            self._table_lines(path, layout, table_kind(self.output, self.json) or usual),
            self.output,
        )

    def of_document(self, path: Path, layout: Layout) -> None:
        if kind(path) == WORD:
            return self._of_word(path)
        if kind(path) in BINARY_KINDS:
            raise PenblendError(f"Cannot rewrite a {kind(path)} file. Save it as .docx or .txt.")
        if kind(path) not in {*PLAIN_KINDS, *MARKED_KINDS}:
            message = f"{path} is read as plain text, so any markup in it is not protected."
            warnings.warn(message, PenblendWarning, stacklevel=1)
        passages = text_passages(path, layout.encoding, layout.wrapped)
        if self.output is None or self.diff or table_kind(self.output, self.json):
            return self._emit(self._lines(passages, False, "utf-8"))
        encoding = layout.encoding or (encoding_of(path) if path.is_file() else "utf-8")
        lines = self._lines(passages, False, encoding)
        with new_file(self.output) as new, new.open("w", encoding=encoding, newline="") as file:
            file.writelines(line.text + line.ending for line in lines)
        return None

    @cached_property
    def _model(self) -> "Model":
        model = penblend.load(self.folder)
        model.rewrite([], **self.options)  # refuses bad options even when there is no input
        return model

    def _rewritten(self, texts: list[str], **options: Any) -> list["Rewrite"]:
        results = self._model.rewrite(texts, **self.options | options)
        # A reason's quoted part is the user's text; without it, the tally stays small.
        unchanged = (r for r in results if r.status == "unchanged" and r.source.strip())
        self.reasons.update(result.reason.partition(":")[0] for result in unchanged)
        return results

    def _shown(self, source: str, text: str) -> str:
        return marked(source, text) if self.diff else text

    def _table_lines(self, path: Path, layout: Layout, kind: str) -> Iterator[str]:
        table = read_table(path, layout, empty_rows=True)
        attributes = self._model._attributes_into(self.options["to"])
        reader, names = (
            TableRows(table, layout, attributes, self.options["controls"]),
            [*table.names],
        )
        for name in RESULT_COLUMNS:
            while name in names:
                name += "_2"
            names.append(name)
        if above := table.skipped["rows above the table"]:
            print(f"{above} rows above the header are not copied.", file=sys.stderr)
        yield from table_header(names, kind)
        for rows in chunks(table.rows, lambda row: len(reader.text(row)), typed=False):
            for row, result in zip(rows, reader.rewritten(self._rewritten, rows), strict=True):
                text = self._shown(result.source, result.text)
                yield table_line(names, [*row, text, result.status, result.reason], kind)

    def _of_word(self, path: Path) -> None:
        as_word = self.output is not None and self.output.suffix.lower() == WORD
        if as_word and (self.json or self.diff):
            raise PenblendError("--json and --diff give text, which cannot go in a .docx file.")
        table_kind(None if as_word else self.output, self.json)
        document, lines = WordDocument(path), []
        results = self._rewritten([paragraph.text for paragraph in document.paragraphs])
        for paragraph, result in zip(document.paragraphs, results, strict=True):
            if paragraph.respell(result.text):
                lines.append(_Line(result.source, result.text, result.reason))
            else:
                lines.append(_Line(result.source, result.source, SPOILED))
                self.reasons[SPOILED] += 1
        if as_word and self.output:
            with new_file(self.output) as new:
                new.write_bytes(document.to_bytes())
        else:
            self._emit(lines)

    def _lines(self, passages: Iterable[Passage], typed: bool, encoding: str) -> Iterator[_Line]:
        """A rewrite has its source's line ends, so the two can be cut into lines together."""
        source = text = reason = ""
        for old, new, why in self._respelled(passages, typed, encoding):
            parts = zip(_LINE_END.split(old), _LINE_END.split(new), strict=True)
            for number, (before, after) in enumerate(parts):
                if number % 2:
                    yield _Line(
                        source, text, reason or "it has no words" * (text == source), before
                    )
                    source = text = reason = ""
                else:
                    source, text, reason = source + before, text + after, reason or why
        if source:
            yield _Line(source, text, reason, "")

    def _respelled(
        self, passages: Iterable[Passage], typed: bool, encoding: str
    ) -> Iterator[tuple[str, str, str]]:
        batches = chunks(passages, lambda passage: len(passage.source), typed)
        self._rewritten([])
        for batch in batches:
            results = iter(self._rewritten([passage.text for passage in batch if passage.runs]))
            for passage in batch:
                if not passage.runs:
                    yield passage.source, passage.source, ""
                    continue
                new = passage.respelled((result := next(results)).text)
                if new is None or new.encode(encoding, "replace").decode(encoding) != new:
                    self.reasons[SPOILED] += 1
                    yield passage.source, passage.source, SPOILED
                else:
                    yield passage.source, new, result.reason

    def _emit(self, lines: Iterable[_Line]) -> None:
        kind = table_kind(self.output, self.json)

        def shown(line: _Line) -> str:
            source, text = (part.removeprefix("\ufeff") for part in line[:2])
            status = "unchanged" if text == source else "rewritten"
            row = source, self._shown(source, text), status, line.reason
            return table_line(_LINE_COLUMNS, row, kind) if kind else row[1]

        header = table_header(_LINE_COLUMNS, kind) if kind else []
        emit(chain(header, map(shown, lines)), self.output)
