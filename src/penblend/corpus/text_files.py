"""Lines of text from a file, whatever its encoding or compression."""

import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from penblend.corpus.corpus import check_line
from penblend.errors import PenblendError
from penblend.limits import MAX_LINE_CHARACTERS

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_SAMPLE_BYTES = 2**21


def kind(path: Path) -> str:
    """The suffix, in lower case, under any compression: ".csv" for "a.CSV.gz"."""
    return uncompressed(path).suffix.lower()


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def read_lines(path: Path, encoding: str | None = None) -> Generator[str, None, None]:
    """Lines without their endings, one at a time."""
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            buffered = io.BufferedReader(file, _SAMPLE_BYTES)
            yield from stream_lines(buffered, str(path), encoding or _encoding(buffered, path))
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise PenblendError(
            f"Cannot read {path}: {getattr(error, 'strerror', None) or error}."
        ) from None


def _encoding(file: io.BufferedReader, path: Path) -> str:
    sample = file.peek(_SAMPLE_BYTES)
    if len(sample) >= _SAMPLE_BYTES:  # end on a whole character
        sample = sample[: max(sample.rfind(b"\n"), 0)]
    if (match := from_bytes(sample, cp_isolation=_ENCODINGS).best()) is None:
        raise PenblendError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Give --encoding."
        )
    return match.encoding


def stream_lines(stream: IO[bytes], name: str, encoding: str) -> Iterator[str]:
    try:
        text = io.TextIOWrapper(stream, encoding)
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
            check_line(line := line.removesuffix("\n"), f"Line {number} of {name}")
            yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise PenblendError(f"{name} is not valid {encoding} text. Give --encoding.") from None
    except LookupError:
        raise PenblendError(f"There is no encoding {encoding!r}.") from None
