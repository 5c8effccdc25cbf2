"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from penblend.corpus.layout import Layout
from penblend.errors import PenblendError
from penblend.text.limits import CONTROL_RANGES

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
AttributeColumns = Annotated[
    str, Parameter(help="Columns of the pairs that become controls, such as tense,voice.")
]
Server = Annotated[
    str | None,
    Parameter(help="An OpenAI-compatible server's URL, as the chat model. It gets the text."),
]
Requests = Annotated[
    int | None, Parameter(help="How many requests go to the server at once; otherwise 4.")
]
Resume = Annotated[bool, Parameter(help="Go on with the interrupted run that had this --output.")]
DeviceFlag = Annotated[
    Literal["auto", "cpu", "cuda", "mps"],
    Parameter(help="auto takes a CUDA or Apple GPU where there is one."),
]
LayoutFlags = Annotated[
    Layout,
    Parameter(
        name="*", group="Reading the data", negative_bool="no-", negative_iterable=(), negative=None
    ),
]


def named_controls(items: tuple[str, ...]) -> dict[str, float | str]:
    values = named_values(items, "--control").items()
    try:
        return {name: float(value) if name in CONTROL_RANGES else value for name, value in values}
    except ValueError:
        raise PenblendError(f"{' and '.join(CONTROL_RANGES)} take NAME=NUMBER.") from None


def named_values(items: tuple[str, ...], flag: str = "--set") -> dict[str, str]:
    if bare := [item for item in items if "=" not in item]:
        raise PenblendError(f"{flag} takes NAME=VALUE, not {bare[0]!r}.")
    return dict(item.split("=", 1) for item in items)
