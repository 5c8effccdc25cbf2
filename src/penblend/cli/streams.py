"""A command's lines: from its arguments, a file or standard input, to a file or standard output."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from penblend.corpus.arguments import text_list
from penblend.errors import PenblendError
from penblend.rewriting.batches import CHUNKS, Item, batches
from penblend.storage.folders import write_error
from penblend.storage.outputs import encoded_lines, put_in_place, write_parts
from penblend.text.files import read_lines, stream_lines


def input_lines(texts: Sequence[str], path: Path | None, encoding: str | None) -> Iterator[str]:
    if texts and path:
        raise PenblendError("Give sentences or --input, not both.")
    if texts:
        return (line for text in text_list(texts) for line in text.split("\n"))
    if path:
        return read_lines(path, encoding)
    return stream_lines(sys.stdin.buffer, "standard input", encoding or "utf-8")


def is_typed(texts: Sequence[str], path: Path | None) -> bool:
    return not texts and not path and sys.stdin.isatty()


def chunks(items: Iterable[Item], size: Callable[[Item], int], typed: bool) -> Iterator[list[Item]]:
    """Read the first chunk at once, so that bad input is refused before a model loads."""
    if typed:
        return ([item] for item in items)
    pending = batches(items, size, CHUNKS)
    return chain(list(islice(pending, 1)), pending)


def emit(lines: Iterable[str], output: Path | None = None) -> None:
    """Print each line as it comes, or write them to a file that appears whole or not at all."""
    if output is None:
        for line in lines:
            with printing():
                print(line, flush=True)
        return
    partial = output.with_name(f".{output.name}.{os.getpid()}.partial")
    try:
        write_parts(encoded_lines(lines, output), partial, output)
        put_in_place(partial, output)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def printing() -> Iterator[None]:
    """Name standard output in any failure to write, unless its reader has merely gone."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise write_error("standard output", error) from None
