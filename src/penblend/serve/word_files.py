"""Word files as the page sends them and gets them back."""

from base64 import b64decode
from io import BytesIO

from penblend.errors import PenblendError
from penblend.text.documents.word import WordDocument
from penblend.text.documents.word_edits import Revisions
from penblend.text.limits import MAX_REQUEST_CHARACTERS


def opened(encoded: str) -> WordDocument:
    """Read a file from base64, or refuse one that is damaged or has too much prose."""
    try:
        content = b64decode(encoded, validate=True)
    except ValueError:
        raise PenblendError("The file is not in base64.") from None
    document = WordDocument(BytesIO(content))
    if len(prose_of(document)) > MAX_REQUEST_CHARACTERS:
        raise PenblendError(
            f"This page takes {MAX_REQUEST_CHARACTERS:,} characters at a time. For more, use "
            "penblend rewrite -i."
        )
    return document


def prose_of(document: WordDocument) -> str:
    """Give the paragraphs that can be rewritten, a line each."""
    return "\n".join("".join(paragraph.texts) for paragraph in document.paragraphs)


def saved(document: WordDocument, source: str, tracked: bool) -> bytes:
    """Give the file with a new source for its passages, in which a line is a paragraph."""
    revisions = Revisions(document.root) if tracked else None
    for paragraph, line in zip(document.paragraphs, source.split("\n")[:-1], strict=True):
        paragraph.respell(line, revisions)
    return document.to_bytes()
