"""The commands that work on sentence vectors directly."""

import json as json_format
from collections.abc import Iterator
from pathlib import Path

import penblend
from penblend.cli.options import Encoding, InputFile, Json, OutputFile
from penblend.cli.streams import chunks, emit, input_lines, is_typed
from penblend.corpus.writing import json_line
from penblend.errors import PenblendError
from penblend.storage.outputs import check_new_file


def reconstruct(
    model: Path,
    /,
    *texts: str,
    input: InputFile = None,
    output: OutputFile = None,
    json: Json = False,
    encoding: Encoding = None,
) -> None:
    """Pass each line through the sentence vector and back."""
    check_new_file(output, input)
    batches = chunks(input_lines(texts, input, encoding), len, is_typed(texts, input))
    loaded = penblend.load(model)
    pairs = (
        pair for batch in batches for pair in zip(batch, loaded.reconstruct(batch), strict=True)
    )
    emit((json_line({"source": a, "text": b}) if json else b for a, b in pairs), output)


def encode(
    model: Path,
    /,
    *texts: str,
    input: InputFile = None,
    output: OutputFile = None,
    json: Json = False,
    encoding: Encoding = None,
) -> None:
    """Print each line's vector as a JSON array, or with --json beside its text."""
    check_new_file(output, input)
    batches = chunks(input_lines(texts, input, encoding), len, is_typed(texts, input))
    loaded = penblend.load(model)

    def lines() -> Iterator[str]:
        for number, text in enumerate((text for batch in batches for text in batch), 1):
            try:
                vector = [round(x, 6) for x in loaded.encode(text)[0].tolist()]
            except PenblendError as error:
                raise PenblendError(str(error).replace("Text 1", f"Line {number}", 1)) from None
            yield json_line({"text": text, "vector": vector}) if json else json_format.dumps(vector)

    emit(lines(), output)


def decode(
    model: Path, /, *, input: InputFile = None, output: OutputFile = None, json: Json = False
) -> None:
    """Print the sentence for each line that `encode` printed."""
    check_new_file(output, input)
    numbered = enumerate(input_lines((), input, None), 1)
    batches = chunks(numbered, lambda item: len(item[1]), is_typed((), input))
    loaded = penblend.load(model)
    texts = (
        text
        for batch in batches
        for text in loaded.decode([_vector(line, number, loaded.dim) for number, line in batch])
    )
    emit((json_line({"text": text}) if json else text for text in texts), output)


def _vector(line: str, number: int, dim: int) -> list[float]:
    try:
        value = json_format.loads(line)
    except (ValueError, RecursionError):
        value = None
    vector = value.get("vector") if isinstance(value, dict) else value
    if not isinstance(vector, list) or len(vector) != dim:
        raise PenblendError(
            f"Line {number} is not a JSON array of {dim} numbers, as encode prints."
        )
    return vector


def interpolate(
    model: Path, first: str, last: str, /, *, steps: int = 7, json: Json = False
) -> None:
    """Print sentences on a path from one sentence's vector to another's."""
    texts = penblend.load(model).interpolate(first, last, steps)
    emit(json_line({"text": text}) if json else text for text in texts)
