"""A folder's documents as one job, whose output is a new folder with the same names."""

import os
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

from penblend.corpus.folders import HIDDEN, walk
from penblend.corpus.layout import Layout
from penblend.corpus.reading import is_table
from penblend.errors import PenblendError
from penblend.rewriting.formats import Formats
from penblend.rewriting.inputs import Input, Located, Rewriter, file_input
from penblend.rewriting.report import FolderReport
from penblend.rewriting.resumable import partial_of, work_files
from penblend.storage.folders import writing
from penblend.storage.outputs import check_new_file
from penblend.text.documents.formats import DOCUMENT_KINDS, PLAIN_KINDS
from penblend.text.documents.mail import MAIL
from penblend.text.files import kind

_KINDS = {*PLAIN_KINDS, *DOCUMENT_KINDS, MAIL} - {""}  # a Makefile has no suffix either
_NEEDS_OUTPUT = "To rewrite a folder, name a new folder with --output, and leave out --json and -n."


def check_output(output: Path | None, source: Path | None) -> None:
    """Refuse an output that exists, unless it is an empty folder for a folder's documents."""
    if not (output and source and source.is_dir() and _is_empty_folder(output)):
        check_new_file(output, source)


def path_input(path: Path, formats: Formats) -> Input:
    """Read a file or a folder, to rewrite it."""
    if path.is_dir() and (formats.output is None or formats.json or formats.scored):
        raise PenblendError(_NEEDS_OUTPUT)
    return readable_input(path, formats)


def readable_input(path: Path, formats: Formats) -> Input:
    return _FolderInput(path, formats) if path.is_dir() else file_input(path, formats)


class _FolderInput(Input):
    """Only the texts are held. Each document is read again when its turn comes."""

    report: FolderReport

    def __init__(self, folder: Path, formats: Formats) -> None:
        layout = Layout(encoding=formats.layout.encoding, lines=formats.layout.lines)
        self.formats, self.report = replace(formats, layout=layout), FolderReport()
        self._folder, self._texts, output = folder, dict[Path, list[str]](), formats.output
        ours = {os.path.realpath(path) for path in (work_files(output) if output else [])}
        for path in walk(folder, follow_links=False):
            if ours.isdisjoint(map(str, [real := Path(os.path.realpath(path)), *real.parents])):
                self._read(path.relative_to(folder), real)
        if not self._texts:
            such = "".join(f" It skips {file}." for file in list(self.report.skipped)[:1])
            raise PenblendError(f"{folder} has no document that penblend can read.{such}")

    def texts(self) -> Iterable[str]:
        return chain.from_iterable(self._texts.values())

    def located(self) -> Iterator[Located]:
        for name in self._texts:
            for passage in self._document(name).located():
                yield passage._replace(file=(self._folder / name).as_posix())

    def lines(self, rewrite: Rewriter) -> Iterator[str]:
        raise PenblendError(_NEEDS_OUTPUT)

    def save(self, rewrite: Rewriter, output: Path) -> None:
        with writing(output):
            if (partial := partial_of(output)).exists():  # the journal has all of its work
                shutil.rmtree(partial)
        for name in self._texts:
            document, path = self._document(name), partial / name
            with writing(output):
                path.parent.mkdir(parents=True, exist_ok=True)
            document.save(rewrite, path)
            with writing(output):
                partial_of(path).replace(path)
            self.report.include(name.as_posix(), document.report)

    def _read(self, name: Path, real: Path) -> None:
        """Take a file's texts, or say why it is skipped. One bad file must not stop the rest."""
        try:
            if not (reason := self._reason_to_skip(self._folder / name, real)):
                self._texts[name] = list(self._document(name).texts())
                return
        except PenblendError as error:
            reason = str(error).replace(str(self._folder / name), name.name).removesuffix(".")
        self.report.leave_out(name.as_posix(), reason)

    def _reason_to_skip(self, path: Path, real: Path) -> str:
        if path.name.startswith(HIDDEN):
            return "hidden"
        if not real.is_relative_to(self._folder.resolve()):
            return "a link out of the folder"
        if os.path.isdir(path):
            return "a link to a folder" if path.is_symlink() else "an unreadable folder"
        if not os.path.isfile(path) or not (self.formats.as_text or kind(path) in _KINDS):
            return "not a document"
        is_tabular = not self.formats.as_text and is_table(path, self.formats.layout)
        return "not a document" if is_tabular else ""

    def _document(self, name: Path) -> Input:
        return file_input(self._folder / name, replace(self.formats, output=name))


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink() and bool(path.name) and not any(path.iterdir())
