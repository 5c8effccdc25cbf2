"""The text of a PDF file, which is read to learn from and never rewritten."""

import logging
import re
from pathlib import Path

from penblend.errors import PenblendError
from penblend.text.wrapping import paragraphs

_BROKEN_WORD = re.compile(r"(?<=[a-z])-\n(?=[a-z])")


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
