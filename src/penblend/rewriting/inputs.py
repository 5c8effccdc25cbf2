"""What a job rewrites: lines of text, a zipped document or a table's column.

Each is read and checked before any model is opened. It gives its texts to a function that
rewrites them, and puts the verdicts that come back into the form of its output.
"""

import codecs
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, count, islice, tee
from pathlib import Path
from typing import NamedTuple

from penblend.corpus.reading import is_table
from penblend.corpus.table_files import JSON_KINDS
from penblend.corpus.tables import Table, read_table
from penblend.corpus.writing import RESULT_COLUMNS, WidenedTable
from penblend.errors import PenblendError, PenblendWarning
from penblend.rewriting.batches import CHUNKS, batches
from penblend.rewriting.formats import Formats
from penblend.rewriting.lines import LINE_END, Line, lines_of, lines_with_prose
from penblend.rewriting.report import Report
from penblend.rewriting.results import Scored, result_of
from penblend.rewriting.resumable import write_partial
from penblend.rewriting.rows import row_texts
from penblend.storage.outputs import encoded_lines
from penblend.text.context import Context, has_paragraphs, terms_of
from penblend.text.documents.formats import (
    BINARY_KINDS,
    MARKED_KINDS,
    PLAIN_KINDS,
    ZIPPED_KINDS,
    marked_passages,
)
from penblend.text.documents.mail import MAIL, Mail
from penblend.text.documents.paragraphs import SEAM
from penblend.text.documents.passages import Passage, Reading
from penblend.text.documents.plain import pasted_passages, plain_passages
from penblend.text.files import encoding_of, kind, read_lines

# It takes texts, and if they are the passages of a document, the context of that.
Rewriter = Callable[[Iterable[str], Context | None], Iterator[Scored]]

_READ_FOR_TERMS = 2000  # passages
_LONGEST_TITLE = 120  # characters


class Located(NamedTuple):
    number: int  # of its first line, or of its row or paragraph
    text: str
    file: str = ""  # within a folder


class Input(ABC):
    formats: Formats
    report: Report
    table: Table | None = None
    is_whole = True  # or else `texts` gives only what has been read ahead of a stream

    @abstractmethod
    def texts(self) -> Iterable[str]:
        """Give the texts without using them up."""

    @abstractmethod
    def located(self) -> Iterator[Located]:
        """Yield each passage of prose with its place, for a job that rewrites nothing."""

    @abstractmethod
    def lines(self, rewrite: Rewriter) -> Iterator[str]:
        """Yield each line of the results as soon as it is ready."""

    def save(self, rewrite: Rewriter, output: Path) -> None:
        """Write the output, inside `resumable`."""
        write_partial(encoded_lines(self.lines(rewrite), output), output)


def file_input(path: Path, formats: Formats) -> Input:
    """Read a table or a document, of which only the prose will change."""
    encoding, wrapped = formats.layout.encoding, formats.layout.wrapped
    if not formats.as_text and is_table(path, formats.layout):
        return _TableInput(path, formats)
    if kind(path) in ZIPPED_KINDS:
        return _ZippedInput(path, formats)
    if kind(path) == MAIL and not formats.as_text:
        return _MailInput(path, formats)
    if kind(path) in BINARY_KINDS:
        raise PenblendError(f"Cannot rewrite a {kind(path)} file. Save it as .docx or .txt.")
    if not (formats.as_text or kind(path) in {*PLAIN_KINDS, *MARKED_KINDS}):
        raise PenblendError(
            f"Cannot rewrite {path}: penblend does not know {kind(path)} files, and would "
            "break any markup. If it is plain text, add --as-text. Otherwise, convert it to "
            ".md, .html, .tex, .srt or .docx."
        )

    def plain() -> Iterator[Passage]:
        return _plain_passages(read_lines(path, encoding, verbatim=True), formats, wrapped)

    if not formats.as_text and kind(path) in MARKED_KINDS:
        passages = _sentences(marked_passages(path, encoding, how := Reading(formats.all_prose)))
        source: _TextInput = _MarkedInput(formats, passages.copy, title=how.title)
    elif path.is_file():
        for _ in read_lines(path, encoding):  # a bad line is found before any work is spent
            pass
        source = _TextInput(formats, plain)
    else:
        source = _read_ahead(plain(), formats)
    if not (formats.table_kind() or formats.diff or formats.scored):
        source.encoding = encoding or (encoding_of(path) if path.is_file() else "utf-8")
    return source


def stream_input(texts: Iterable[Iterable[str]], formats: Formats, typed: bool) -> Input:
    """Read the lines of each argument, or of standard input.

    Each line that is `typed` is answered before the next, so it is never taken for part of a mail.
    """
    formats.table_kind()
    wrapped, ended = bool(formats.layout.wrapped), ((f"{line}\n" for line in t) for t in texts)
    if typed:
        return _TypedInput(formats, list, plain_passages(chain.from_iterable(ended), wrapped))
    return _read_ahead((p for t in ended for p in _plain_passages(t, formats, wrapped)), formats)


class _TextInput(Input):
    """Its passages are those that `ahead` can give again and again, and then any `rest`."""

    encoding: str | None = None  # of a file whose output keeps its encoding and its line ends
    _is_marked = False  # as a document, by its format
    _hidden = ""  # a character that is no part of the text

    def __init__(
        self,
        formats: Formats,
        ahead: Callable[[], Iterable[Passage]],
        rest: Iterator[Passage] | None = None,
        title: str = "",
    ) -> None:
        self.formats, self.report, self.is_whole = formats, Report("line"), rest is None
        self._ahead, self._rest = ahead, rest or ()
        self._title = title if len(title) <= _LONGEST_TITLE else ""
        self._numbers: Iterator[int] = count(1)  # by which the report calls the lines

    def texts(self) -> Iterable[str]:
        return (passage.text for passage in self._ahead())

    def located(self) -> Iterator[Located]:
        number = next(self._numbers, 0)
        for passage in chain(self._ahead(), self._rest):
            ends = len(LINE_END.findall(passage.source))
            numbers = [number, *islice(self._numbers, ends)]
            if lines := lines_with_prose(passage):
                yield Located(numbers[min(lines)], passage.text.replace(self._hidden, "").strip())
            number = numbers[-1]

    def lines(self, rewrite: Rewriter) -> Iterator[str]:
        return self.formats.lines(line.result(self._hidden) for line in self._rewritten(rewrite))

    def save(self, rewrite: Rewriter, output: Path) -> None:
        if self.encoding is None:
            return super().save(rewrite, output)
        texts = (line.text + line.ending for line in self._rewritten(rewrite, self.encoding))
        return write_partial(codecs.iterencode(texts, self.encoding), output)

    def _rewritten(self, rewrite: Rewriter, encoding: str = "utf-8") -> Iterator[Line]:
        passages, sent = tee(chain(self._ahead(), self._rest))
        verdicts = rewrite((passage.text for passage in sent), self._context())
        return self._reported(zip(passages, verdicts, strict=True), encoding)

    def _context(self) -> Context | None:
        """Read the start of a document. Lines with no blank one or markup between stand alone."""
        passages = list(islice(self._ahead(), _READ_FOR_TERMS))
        is_document = self._is_marked or has_paragraphs("".join(p.source for p in passages))
        if self.formats.layout.lines == "single" or not is_document:
            return None
        return Context(self._title, terms_of([passage.text for passage in passages]))

    def _reported(
        self, rewritten: Iterable[tuple[Passage, Scored]], encoding: str
    ) -> Iterator[Line]:
        def counted() -> Iterator[tuple[Passage, Scored]]:
            for passage, verdict in rewritten:
                self.report.skipped.update(passage.skipped)
                yield passage, verdict

        for line in lines_of(counted(), encoding):
            self.report.add(next(self._numbers), line.text != line.source, line.fault)
            yield line


class _TypedInput(_TextInput):
    def _rewritten(self, rewrite: Rewriter, encoding: str = "utf-8") -> Iterator[Line]:
        def one_by_one(texts: Iterable[str], _: Context | None) -> Iterator[Scored]:
            return (next(rewrite([text], None)) for text in texts)

        return super()._rewritten(one_by_one, encoding)


class _MarkedInput(_TextInput):
    _is_marked = True


class _ZippedInput(_MarkedInput):
    _hidden = SEAM

    def __init__(self, path: Path, formats: Formats) -> None:
        suffix = kind(path)
        self._in_kind = formats.output is not None and formats.output.suffix.lower() == suffix
        if not self._in_kind:
            formats.table_kind()
        elif formats.json or formats.scored:
            raise PenblendError(f"--json and -n give text, which cannot go in a {suffix} file.")
        self._document = document = ZIPPED_KINDS[suffix](path, how := Reading(formats.all_prose))
        if self._in_kind and formats.diff and not document.tracks_changes:
            raise PenblendError(f"{suffix} files have no tracked changes. With --diff, write .txt.")
        passages = (part for paragraph in document.paragraphs for part in paragraph.passages())
        super().__init__(formats, _sentences(passages).copy, title=how.title)
        self.report = Report("paragraph", document.skipped)
        self._numbers = (paragraph.number for paragraph in document.paragraphs)

    def save(self, rewrite: Rewriter, output: Path) -> None:
        if not self._in_kind:
            return super().save(rewrite, output)
        lines = [line.text for line in self._rewritten(rewrite)]
        return write_partial([self._document.rewritten(lines, self.formats.diff)], output)


class _MailInput(_MarkedInput):
    """Any output but an .eml file has the lines of the first body, which is usually plain text."""

    def __init__(self, path: Path, formats: Formats) -> None:
        self._as_mail = formats.output is not None and formats.output.suffix.lower() == MAIL
        if not self._as_mail:
            formats.table_kind()
        elif formats.json or formats.scored or formats.diff:
            raise PenblendError("--json, -n and --diff give text, which cannot go in an .eml file.")
        self._mail = Mail(path, formats.layout.encoding, how := Reading(formats.all_prose))
        bodies = self._mail.bodies[: None if self._as_mail else 1]
        self._bodies = [_sentences(body.passages) for body in bodies]
        super().__init__(formats, self._bodies[0].copy, title=how.title)

    def texts(self) -> Iterable[str]:
        texts = (passage.text for body in self._bodies for passage in body)
        # What the plain text and the HTML both say is rewritten once, so that they agree.
        return dict.fromkeys(texts) if self._as_mail else texts

    def save(self, rewrite: Rewriter, output: Path) -> None:
        if not self._as_mail:
            return super().save(rewrite, output)
        verdicts = dict(zip(self.texts(), rewrite(self.texts(), self._context()), strict=True))
        bodies = (self._reported(((p, verdicts[p.text]) for p in b), "utf-8") for b in self._bodies)
        texts = ["".join(line.text + line.ending for line in lines) for lines in bodies]
        return write_partial([self._mail.rewritten(texts)], output)


class _TableInput(Input):
    """One column is rewritten, and the output is the whole table with more columns."""

    table: Table

    def __init__(self, path: Path, formats: Formats) -> None:
        self.formats, self.report = formats, Report("row")
        usual = ".jsonl" if kind(path) in JSON_KINDS else ".tsv" if kind(path) == ".tsv" else ".csv"
        self._kind = formats.table_kind() or usual
        self.table = read_table(path, formats.layout, empty_rows=True)
        self._texts = row_texts(self.table, formats.layout)
        if above := self.table.skipped["rows above the table"]:
            message = f"{above} rows above the header are not copied."
            warnings.warn(message, PenblendWarning, stacklevel=1)

    def texts(self) -> Iterable[str]:
        return self._texts

    def located(self) -> Iterator[Located]:
        return (Located(row, text) for row, text in enumerate(self._texts, 1) if text.strip())

    def lines(self, rewrite: Rewriter) -> Iterator[str]:
        more_names = [*RESULT_COLUMNS, *self.formats.more_columns(self._kind)]
        widened = WidenedTable(self.table, more_names, self._kind)
        yield from widened.header()
        rewritten = zip(self._texts, rewrite(self._texts, None), strict=True)
        for number, (text, (scores, fault)) in enumerate(rewritten, 1):
            self.report.add(number, bool(scores), fault if text.strip() else None)
            for cells in self.formats.rows(result_of(text, scores.items(), fault), self._kind):
                yield widened.line(number - 1, cells)


def _plain_passages(
    lines: Iterator[str], formats: Formats, wrapped: bool | None
) -> Iterator[Passage]:
    read = plain_passages if formats.layout.lines == "single" else pasted_passages
    return read(lines, wrapped)


def _sentences(passages: Iterable[Passage]) -> list[Passage]:
    return [sentence for passage in passages for sentence in passage.sentences()]


def _read_ahead(passages: Iterator[Passage], formats: Formats) -> _TextInput:
    """Read a stream's start, to refuse bad input before a model loads, and to count a short one."""
    head = next(batches(passages, lambda passage: len(passage.source), CHUNKS), [])
    more = list(islice(passages, 1))
    return _TextInput(formats, head.copy, chain(more, passages) if more else None)
