"""Bounds on a document, each set above what people really bring. docs/documents.md lists them."""

import re
import zipfile
from pathlib import Path
from typing import IO

from penblend.errors import PenblendError

MAX_NESTING = 200  # real pages reach about 50, and the parsers recurse
MAX_UNPACKED_BYTES = 1_000_000_000  # Word itself opens no file over 512 MB
MAX_UNPACKED_TEXT_BYTES = 100_000_000  # parsed XML takes ten times its size in memory

MEDIA = re.compile(  # pictures, recordings, fonts and embedded files, which are never parsed
    r"\.(?:png|jpe?g|gif|tiff?|bmp|webp|[ew]mf|wdp|m[p4][34av]|wav|mov|pdf|bin|\w*[to]tf|woff2?)$",
    re.IGNORECASE,
)

TOO_DEEP = f"Its markup is nested over the limit of {MAX_NESTING} levels. Close or flatten it."


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise PenblendError(TOO_DEEP)


def name_of(file: Path | IO[bytes]) -> str:
    """Name a file for a message. One that is only in memory has no path."""
    return str(file) if isinstance(file, Path) else "That file"


def check_unpacked_size(file: Path | IO[bytes], most_text: int = MAX_UNPACKED_TEXT_BYTES) -> None:
    """Refuse a zip file whose index is over a limit, and then one that differs from its index."""
    name = name_of(file)
    with zipfile.ZipFile(file) as archive:
        sizes = [(member.file_size, member.filename) for member in archive.infolist()]
        text = sum(size for size, part in sizes if not MEDIA.search(part))
        for size, limit, what in [
            (text, most_text, "of text and markup"),
            (sum(size for size, _ in sizes), MAX_UNPACKED_BYTES, "in all"),
        ]:
            if size > limit:
                raise PenblendError(
                    f"{name} unpacks to {size / 1e6:,.0f} MB {what}, over the limit of "
                    f"{limit / 1e6:,.0f} MB. Split it into smaller files."
                )
        if damaged := archive.testzip():  # which, unlike `read`, unpacks a little at a time
            raise PenblendError(f"{name} is damaged in its part {damaged}. Use another copy.")
