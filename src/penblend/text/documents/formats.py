"""Which format a file has, and its passages to rewrite or its paragraphs to learn from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from penblend.errors import PenblendError
from penblend.text.documents.epub import Book
from penblend.text.documents.html import html_passages
from penblend.text.documents.latex import latex_passages
from penblend.text.documents.markdown import markdown_passages
from penblend.text.documents.odt import OpenDocument
from penblend.text.documents.paragraphs import ZippedDocument
from penblend.text.documents.passages import Passage, Reading
from penblend.text.documents.pdf import pdf_paragraphs
from penblend.text.documents.slides import Presentation
from penblend.text.documents.subtitles import subtitle_passages
from penblend.text.documents.word import WordDocument
from penblend.text.files import kind, read_lines

WORD = ".docx"
PLAIN_KINDS = {"", ".txt", ".text"}
HTML_KINDS = {".html", ".htm", ".xhtml"}
ZIPPED_KINDS: dict[str, Callable[..., ZippedDocument]] = {
    WORD: WordDocument,
    ".odt": OpenDocument,
    ".pptx": Presentation,
    ".epub": Book,
}
BINARY_KINDS = {*ZIPPED_KINDS, ".pdf"}
MARKED_KINDS: dict[str, Callable[..., Iterator[Passage]]] = {  # of lines, and any Reading
    **dict.fromkeys([".md", ".markdown", ".qmd", ".rmd"], markdown_passages),
    ".mdx": partial(markdown_passages, mdx=True),
    **dict.fromkeys(HTML_KINDS, lambda lines, how=None: html_passages("".join(lines), how)),
    **dict.fromkeys([".tex", ".ltx"], lambda lines, how=None: latex_passages("".join(lines), how)),
    **dict.fromkeys([".srt", ".vtt"], lambda lines, _=None: subtitle_passages(lines)),
}
DOCUMENT_KINDS = {*BINARY_KINDS, *MARKED_KINDS}


def marked_passages(path: Path, encoding: str | None, how: Reading | None = None) -> list[Passage]:
    """Return passages that together spell a file of the marked kinds."""
    lines = list(read_lines(path, encoding, verbatim=True))
    with _naming(path):
        return list(MARKED_KINDS[kind(path)](lines, how))


def paragraphs_of(path: Path, encoding: str | None) -> list[str]:
    """Return the prose to learn from, in a file of the binary kinds or the marked ones."""
    if kind(path) == ".pdf":
        return pdf_paragraphs(path)
    if kind(path) == ".epub":
        book = Book(path, respect_translate=False)
        return [p.text for each in book.paragraphs for p in each.passages() if p.runs]
    if kind(path) in ZIPPED_KINDS:
        return ["".join(paragraph.texts) for paragraph in ZIPPED_KINDS[kind(path)](path).paragraphs]
    if kind(path) not in HTML_KINDS:
        return [passage.text for passage in marked_passages(path, encoding) if passage.runs]
    page = "".join(read_lines(path, encoding, verbatim=True))
    with _naming(path):
        return [p.text for p in html_passages(page, respect_translate=False) if p.runs]


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Add the file's name to the refusal of a parser, which has only its text."""
    try:
        yield
    except PenblendError as error:
        raise PenblendError(f"{path}: {error}") from None
