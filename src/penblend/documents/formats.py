"""Which format a file has, and its passages to rewrite or its paragraphs to learn from."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from penblend.documents.books import epub_pages, pdf_paragraphs
from penblend.documents.html import html_passages
from penblend.documents.markdown import markdown_passages
from penblend.documents.passages import Passage
from penblend.documents.plain import plain_passages
from penblend.documents.subtitles import subtitle_passages
from penblend.documents.word import WordDocument
from penblend.text.files import kind, read_lines

WORD = ".docx"
PLAIN_KINDS = {"", ".txt", ".text"}
HTML_KINDS = {".html", ".htm", ".xhtml"}
BINARY_KINDS = {WORD, ".epub", ".pdf"}
MARKED_KINDS: dict[str, Callable[[Sequence[str]], Iterator[Passage]]] = {
    **dict.fromkeys([".md", ".markdown"], markdown_passages),
    **dict.fromkeys(HTML_KINDS, lambda lines: html_passages("".join(lines))),
    **dict.fromkeys([".srt", ".vtt"], subtitle_passages),
}


def text_passages(path: Path, encoding: str | None, wrapped: bool | None) -> Iterator[Passage]:
    """Together they spell the file. An unknown format is taken for plain text."""
    lines = read_lines(path, encoding, verbatim=True)
    if kind(path) in MARKED_KINDS:
        return MARKED_KINDS[kind(path)](list(lines))
    return plain_passages(lines, wrapped)


def paragraphs_of(path: Path, encoding: str | None) -> list[str]:
    """Of a file of the binary kinds or the marked ones."""
    if kind(path) == WORD:
        return [paragraph.text for paragraph in WordDocument(path).paragraphs]
    if kind(path) == ".pdf":
        return pdf_paragraphs(path)
    if kind(path) == ".epub":
        return [p.text for page in epub_pages(path) for p in html_passages(page) if p.runs]
    return [passage.text for passage in text_passages(path, encoding, None) if passage.runs]
