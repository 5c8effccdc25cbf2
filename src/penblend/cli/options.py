"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from penblend.corpus.layout import Layout
from penblend.errors import PenblendError

InputFile = Annotated[
    Path | None,
    Parameter(name=["--input", "-i"], help="A file to read; otherwise standard input."),
]
OutputFile = Annotated[
    Path | None,
    Parameter(name=["--output", "-o"], help="A new file to write; otherwise standard output."),
]
Json = Annotated[bool, Parameter(help="Print JSON Lines.")]
Encoding = Annotated[str | None, Parameter(help="The input's encoding, such as shift_jis.")]
LayoutFlags = Annotated[
    Layout, Parameter(name="*", group="Reading the data", negative_bool="no-", negative=None)
]


def named_numbers(items: tuple[str, ...], flag: str) -> dict[str, float]:
    values = named_values(items, flag)
    try:
        return {name: float(value) for name, value in values.items()}
    except ValueError:
        raise PenblendError(f"{flag} takes NAME=NUMBER.") from None


def named_values(items: tuple[str, ...], flag: str = "--set") -> dict[str, str]:
    if bare := [item for item in items if "=" not in item]:
        raise PenblendError(f"{flag} takes NAME=VALUE, not {bare[0]!r}.")
    return dict(item.split("=", 1) for item in items)
