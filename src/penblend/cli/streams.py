"""Lines in and lines out, a chunk at a time, so that memory stays flat."""

import os
import secrets
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from penblend.errors import PenblendError
from penblend.text.files import read_lines, stream_lines

Item = TypeVar("Item")

_NOT_TEXT = {
    *(".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".xz"),
    *(".doc", ".docx", ".odt", ".rtf", ".epub", ".pdf"),
}
_CHUNK_ITEMS, _CHUNK_CHARACTERS = 1000, 200_000


def input_lines(texts: Sequence[str], path: Path | None, encoding: str | None) -> Iterator[str]:
    if texts and path:
        raise PenblendError("Give sentences or --input, not both.")
    if texts:
        return (line for text in texts for line in text.split("\n"))
    if path:
        return read_lines(path, encoding)
    return stream_lines(sys.stdin.buffer, "standard input", encoding or "utf-8")


def is_typed(texts: Sequence[str], path: Path | None) -> bool:
    return not texts and not path and sys.stdin.isatty()


def chunks(items: Iterable[Item], size: Callable[[Item], int], typed: bool) -> Iterator[list[Item]]:
    """The first chunk is read at once, so that bad input is refused before a model loads."""
    pending = _chunks(items, size, 1 if typed else _CHUNK_ITEMS)
    return pending if typed else chain(list(islice(pending, 1)), pending)


def _chunks(items: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    chunk, characters = [], 0
    for item in items:
        chunk.append(item)
        characters += size(item)
        if len(chunk) >= most or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def check_new_file(output: Path | None, source: Path | None = None) -> None:
    if output and source and output.resolve() == source.resolve():
        raise PenblendError(f"{output} is the input too. Choose another name for the output.")
    if output and output.exists():
        raise PenblendError(f"{output} already exists. Remove it, or choose another name.")
    if output and not output.parent.is_dir():
        raise PenblendError(f"There is no folder {output.parent} to write in.")


def emit(lines: Iterable[str], output: Path | None = None) -> None:
    if output is None:
        for line in lines:
            print(line)
        return
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    encoding = "utf-8-sig" if output.suffix.lower() == ".csv" else "utf-8"
    with new_file(output) as path, path.open("w", -1, encoding, "backslashreplace") as file:
        file.writelines(f"{line}\n" for line in lines)


@contextmanager
def new_file(output: Path) -> Iterator[Path]:
    """Where to write a file that appears whole or not at all, and replaces none."""
    partial = output.with_name(f".{output.name}.{os.getpid()}.partial")
    try:
        yield partial
        try:
            output.touch(exist_ok=False)
        except FileExistsError:
            spare = partial.replace(output.with_stem(f"{output.stem}-{secrets.token_hex(3)}"))
            raise PenblendError(f"{output} appeared meanwhile. The result is in {spare}.") from None
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)


def table_kind(output: Path | None, json: bool) -> str | None:
    """The table format that was asked for, or None for plain lines."""
    suffix = output.suffix.lower() if output else ""
    if suffix in _NOT_TEXT:
        raise PenblendError(f"Cannot write {suffix} files. Use .txt, .csv, .tsv or .jsonl.")
    return ".jsonl" if json else suffix if suffix in {".csv", ".tsv", ".jsonl"} else None
