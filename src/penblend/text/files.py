"""Lines of text from a file, whatever its encoding or compression."""

import gzip
import io
import lzma
import unicodedata
import warnings
import zlib
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

import chardet

from penblend.errors import PenblendError, PenblendWarning
from penblend.text.limits import MAX_LINE_CHARACTERS

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".xz": lzma.open}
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
    return detected_encoding(file.peek(_SAMPLE_BYTES), str(path))


def detected_encoding(content: bytes, name: str) -> str:
    """Find the encoding that a byte-order mark or markup declares, or else the likeliest."""
    found = chardet.detect(
        content,
        max_bytes=_SAMPLE_BYTES - 1,  # so that a full sample is known to be cut short
        prefer_superset=True,  # as browsers read a page that declares Latin-1
        compat_names=False,
        no_match_encoding=None,
    )
    if (encoding := found["encoding"]) is None:
        raise PenblendError(f"{name} is not text in any encoding that is evident. Give --encoding.")
    if not content or (found["confidence"] == 1 and content.isascii()):
        return "utf-8"  # nothing is declared, and a rewrite may need more than ASCII
    if found["confidence"] < chardet.MINIMUM_THRESHOLD:
        _warn_of_guess(name, encoding)
    return encoding


@cache  # a command reads a file several times
def _warn_of_guess(name: str, encoding: str) -> None:
    message = (
        f"{name} is read as {encoding}, by a guess. If its letters are wrong, give --encoding."
    )
    warnings.warn(message, PenblendWarning, stacklevel=1)


def decoded_again(text: str) -> str:
    """Undo the writing of each byte of UTF-8 as a character, as Facebook's exports have it."""
    try:
        return unicodedata.normalize("NFC", text).encode("latin-1").decode()
    except UnicodeError:
        return text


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
