"""Lines of text from a file, whatever its encoding or compression."""

import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from charset_normalizer import from_bytes

from penblend.errors import PenblendError
from penblend.text.limits import MAX_LINE_CHARACTERS

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
_SAMPLE_BYTES = 2**21


def check_line(text: str, place: str) -> None:
    if len(text) > MAX_LINE_CHARACTERS:
        raise PenblendError(
            f"{place} is over the limit of {MAX_LINE_CHARACTERS:,} characters. Break it into lines."
        )


def kind(path: Path) -> str:
    """Return the suffix, in lower case, under any compression: ".csv" for "a.CSV.gz"."""
    return uncompressed(path).suffix.lower()


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _OPENERS else path


def read_lines(
    path: Path, encoding: str | None = None, verbatim: bool = False
) -> Generator[str, None, None]:
    """Yield a file's lines, and unless `verbatim`, drop their endings and any byte-order mark."""
    with opened(path) as file:
        yield from stream_lines(file, str(path), encoding or _encoding(file, path), verbatim)


def read_text(path: Path, encoding: str | None = None) -> str:
    """Read a whole file, for formats in which the length of a line means nothing."""
    with opened(path) as file:
        encoding = encoding or _encoding(file, path)
        with decoding(str(path), encoding):
            return io.TextIOWrapper(file, encoding).read().removeprefix("\ufeff")


def encoding_of(path: Path) -> str:
    with opened(path) as file:
        return _encoding(file, path)


@contextmanager
def opened(path: Path) -> Iterator[io.BufferedReader]:
    try:
        with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            yield io.BufferedReader(file, _SAMPLE_BYTES)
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


def stream_lines(
    stream: IO[bytes], name: str, encoding: str, verbatim: bool = False
) -> Iterator[str]:
    with decoding(name, encoding):
        text = io.TextIOWrapper(stream, encoding, newline="" if verbatim else None)
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 2), ""), 1):
            check_line(bare := line.rstrip("\r\n"), f"Line {number} of {name}")
            yield line if verbatim else bare.removeprefix("\ufeff")


@contextmanager
def decoding(name: str, encoding: str) -> Iterator[None]:
    """Name the remedy for text that is not in `encoding`, or for an encoding that is unknown."""
    try:
        yield
    except UnicodeError:
        raise PenblendError(f"{name} is not valid {encoding} text. Give --encoding.") from None
    except LookupError:
        raise PenblendError(f"There is no encoding {encoding!r}.") from None
