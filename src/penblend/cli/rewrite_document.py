"""`rewrite` on a text file or a Word document."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from penblend.cli.progress import Meter
from penblend.cli.rewrite_job import RewriteJob
from penblend.cli.streams import table_kind
from penblend.errors import PenblendError
from penblend.text.documents.formats import (
    BINARY_KINDS,
    MARKED_KINDS,
    PLAIN_KINDS,
    WORD,
    text_passages,
)
from penblend.text.documents.passages import Passage
from penblend.text.documents.plain import plain_passages
from penblend.text.documents.word import SEAM, WordDocument
from penblend.text.documents.word_edits import Revisions, W
from penblend.text.files import encoding_of, kind, read_lines


def rewrite_document(job: RewriteJob, path: Path) -> None:
    """Rewrite a file's prose, and leave all else in it as it is."""
    if kind(path) == WORD:
        with Meter("Rewriting", "paragraphs") as meter:
            _rewrite_word(job, path, meter)
    else:
        with Meter("Rewriting", "lines") as meter:
            _rewrite_text(job, path, meter)


def _rewrite_text(job: RewriteJob, path: Path, meter: Meter) -> None:
    passages, showing, encoding = _text_passages(job, path), job.showing, job.layout.encoding
    if path.is_file():  # this also finds a bad line before any work is spent
        meter.total = sum(1 for _ in read_lines(path, encoding))
    if showing.kind or showing.output is None or showing.diff or showing.scored:
        job.show(job.lines(passages, meter))
        return
    encoding = encoding or (encoding_of(path) if path.is_file() else "utf-8")
    texts = (line.texts[0] + line.ending for line in job.lines(passages, meter, encoding))
    job.destination.write_bytes(codecs.iterencode(texts, encoding))


def _text_passages(job: RewriteJob, path: Path) -> Iterator[Passage]:
    encoding, wrapped = job.layout.encoding, job.layout.wrapped
    if kind(path) in BINARY_KINDS:
        raise PenblendError(f"Cannot rewrite a {kind(path)} file. Save it as .docx or .txt.")
    if job.as_text:
        return plain_passages(read_lines(path, encoding, verbatim=True), wrapped)
    if kind(path) in {*PLAIN_KINDS, *MARKED_KINDS}:
        return text_passages(path, encoding, wrapped)
    raise PenblendError(
        f"Cannot rewrite {path}: penblend does not know {kind(path)} files, and would "
        "break any markup. If it is plain text, add --as-text. Otherwise, convert it to "
        ".md, .html, .tex, .srt or .docx."
    )


def _rewrite_word(job: RewriteJob, path: Path, meter: Meter) -> None:
    showing, output = job.showing, job.showing.output
    as_word = output is not None and output.suffix.lower() == WORD
    if as_word and (showing.json or showing.scored):
        raise PenblendError("--json and -n give text, which cannot go in a .docx file.")
    table_kind(None if as_word else output, showing.json)
    document = WordDocument(path)
    job.closing.unit, meter.total = "paragraph", len(document.paragraphs)
    job.closing.skipped.update(document.skipped)
    passages = (part for paragraph in document.paragraphs for part in paragraph.passages())
    lines = job.lines(passages, meter, numbers=_paragraph_numbers(document))
    if not as_word:
        job.show(line.without(SEAM) for line in lines)
        return
    revisions = Revisions(document.root) if showing.diff else None
    for paragraph, line in zip(document.paragraphs, list(lines), strict=True):
        paragraph.respell(line.texts[0], revisions)
    job.destination.write_bytes([document.to_bytes()])


def _paragraph_numbers(document: WordDocument) -> Iterator[int]:
    """Number the paragraphs of prose among all of them. An empty one is never listed, so has 0."""
    numbers = {element: n for n, element in enumerate(document.root.iter(f"{W}p"), 1)}
    for paragraph in document.paragraphs:
        nodes = (node for _, stretch in paragraph.stretches for node in stretch)
        yield next((numbers[next(node.iterancestors(f"{W}p"))] for node in nodes), 0)
