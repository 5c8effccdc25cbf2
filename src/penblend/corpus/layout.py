"""What the user says of a file's layout, and the column names that speak for themselves."""

from dataclasses import dataclass
from typing import Literal

from penblend.errors import PenblendError

TEXT_NAMES = {
    *("text", "texts", "sentence", "sentences", "review", "reviews", "content", "body"),
    *("comment", "message", "utterance", "tweet", "quote"),
}
STYLE_NAMES = {
    *("style", "styles", "label", "labels", "class", "category", "genre", "author"),
    *("sentiment", "tone"),
}
NO_STYLE = "none"
EVERYONE = "all"


@dataclass(frozen=True, kw_only=True)
class Layout:
    """Overrides for what penblend guesses of a file.

    Parameters
    ----------
    text
        The column of sentences, by name or number.
    style
        The column of styles, or "none" to read a table or a folder as one style.
    source
        For pairs, the column to rewrite from.
    target
        For pairs, the column to rewrite to.
    header
        Whether the table has a header row.
    separator
        The character between cells, or "tab".
    sheet
        The workbook's sheet.
    encoding
        The text's encoding, such as shift_jis.
    lines
        How a text file holds sentences: "single" for one a line, or "wrapped" prose.
    only
        Keep just this author or style. Repeat the flag for more. Mail or a chat by several
        authors needs a name, or "all".
    """

    text: str | None = None
    style: str | None = None
    source: str | None = None
    target: str | None = None
    header: bool | None = None
    separator: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    lines: Literal["single", "wrapped"] | None = None
    only: tuple[str, ...] = ()

    @property
    def wrapped(self) -> bool | None:
        return None if self.lines is None else self.lines == "wrapped"

    def __post_init__(self) -> None:
        names = [self.only] if isinstance(self.only, str) else self.only
        object.__setattr__(self, "only", tuple(map(str, names)))
        if self.separator in ("tab", "\\t"):
            object.__setattr__(self, "separator", "\t")
        if self.separator is not None and (len(self.separator) != 1 or self.separator in '"\r\n'):
            raise PenblendError('The separator must be one character, such as ";", or "tab".')
        if (self.source is None) != (self.target is None):
            raise PenblendError("For pairs, name both --source and --target.")


GUESS = Layout()
