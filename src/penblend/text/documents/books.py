"""The text of EPUB and PDF files, which are read to learn from and never rewritten."""

import logging
import posixpath
import re
import zipfile
import zlib
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from penblend.errors import PenblendError
from penblend.text.documents.limits import check_unpacked_size
from penblend.text.wrapping import paragraphs

_BROKEN_WORD = re.compile(r"(?<=[a-z])-\n(?=[a-z])")
# zipfile raises RuntimeError for a part that has a password.
_UNREADABLE = (
    *(zipfile.BadZipFile, zlib.error, RuntimeError),
    *(LookupError, ElementTree.ParseError, UnicodeError),
)


def epub_pages(path: Path) -> list[str]:
    """Return a book's HTML files, in reading order."""
    try:
        check_unpacked_size(path)
        with zipfile.ZipFile(path) as book:
            container = ElementTree.fromstring(book.read("META-INF/container.xml"))
            index = container.findall(".//{*}rootfile")[0].attrib["full-path"]
            package = ElementTree.fromstring(book.read(index))
            files = {i.attrib["id"]: i.attrib["href"] for i in package.findall(".//{*}item")}
            order = (files[i.attrib["idref"]] for i in package.findall(".//{*}itemref"))
            names = (posixpath.join(posixpath.dirname(index), unquote(name)) for name in order)
            return [book.read(n).decode() for n in dict.fromkeys(map(posixpath.normpath, names))]
    except _UNREADABLE:
        raise PenblendError(f"{path} is not a readable EPUB. It may be locked by DRM.") from None


def pdf_paragraphs(path: Path) -> list[str]:
    import pypdf

    logger = logging.getLogger("pypdf")  # which remarks on every flaw that it gets past
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        pages = [page.extract_text() for page in pypdf.PdfReader(path).pages]
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError, ValueError) as error:
        raise PenblendError(f"{path} is not a readable PDF: {error}.") from None
    finally:
        logger.setLevel(level)
    lines = [line for page in pages for line in page.splitlines() if not line.strip().isdigit()]
    if not any(map(str.isalpha, text := _BROKEN_WORD.sub("", "\n".join(lines)))):
        raise PenblendError(f"{path} has no text: it seems to be a scan. Run OCR on it first.")
    return [" ".join(run) for run in paragraphs(text.splitlines(), wrapped=True)]
