"""Writing a command's output file, so that it never replaces a file or appears in part."""

import codecs
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from penblend.errors import PenblendError
from penblend.storage.folders import writing

_NOT_TEXT = {
    *(".xlsx", ".xls", ".ods", ".parquet", ".json", ".gz", ".xz"),
    *(".doc", ".docx", ".odt", ".pptx", ".rtf", ".epub", ".pdf"),
}


def check_new_file(output: Path | None, source: Path | None = None) -> None:
    if output and source and output.resolve() == source.resolve():
        raise PenblendError(f"{output} is the input too. Choose another name for the output.")
    if output and output.exists():
        raise PenblendError(f"{output} already exists. Remove it, or choose another name.")
    if output and not output.parent.is_dir():
        raise PenblendError(f"There is no folder {output.parent} to write in.")


def table_kind(output: Path | None, json: bool) -> str | None:
    """Name the table format that was asked for, or give None for plain lines."""
    suffix = output.suffix.lower() if output else ""
    if suffix in _NOT_TEXT:
        raise PenblendError(f"Cannot write {suffix} files. Use .txt, .csv, .tsv or .jsonl.")
    return ".jsonl" if json else suffix if suffix in {".csv", ".tsv", ".jsonl"} else None


def encoded_lines(lines: Iterable[str], output: Path, encoding: str = "") -> Iterator[bytes]:
    """Yield the bytes of a text file, with this system's line ends."""
    # Excel takes a CSV file for UTF-8 only if it starts with a byte-order mark.
    usual = "utf-8-sig" if output.suffix.lower() == ".csv" else "utf-8"
    ended = (f"{line}\n".replace("\n", os.linesep) for line in lines)
    return codecs.iterencode(ended, encoding or usual, "backslashreplace")


def write_parts(parts: Iterable[bytes], partial: Path, output: Path) -> None:
    """Write each part to the partial file as soon as it is ready. An error names the output."""
    with writing(output):
        file = partial.open("wb")
    try:
        for part in parts:
            with writing(output):
                file.write(part)
                file.flush()
        with writing(output):
            os.fsync(file.fileno())
    finally:
        with suppress(OSError):  # closing tries a failed write again
            file.close()


def put_in_place(partial: Path, output: Path) -> None:
    """Give a whole file its name, without replacing any file that has taken the name."""
    with writing(output):
        try:
            output.touch(exist_ok=False)
        except FileExistsError:
            spare = partial.replace(output.with_stem(f"{output.stem}-{secrets.token_hex(3)}"))
            raise PenblendError(f"{output} appeared meanwhile. The result is in {spare}.") from None
        partial.replace(output)
