"""Where MDX's JavaScript ends: imports and exports, JSX tags, and expressions in braces."""

import re

from penblend.errors import PenblendError
from penblend.text.documents.limits import check_nesting

_STRING = r"""(?<!\w)(?:"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')|`(?:\\.|[^`\\])*`"""
_TOKEN = re.compile(
    rf"""(?<==)"[^"]*"|{_STRING}|/\*.*?\*/|(?<=\s)//[^\n]*|\n\s*\n|[{{}}()[\]>]|\Z""", re.S
)
_STATEMENT = re.compile(r"(?<![^\n])(?:import|export)\s")
_JSX = re.compile(r"\{|</?(?:[A-Za-z]|>)(?!\w*(?:://|@))")
_SPACE = re.compile(r"[ \t]*")


def jsx_end(text: str, start: int) -> int:
    """Return where the tag or expression that starts here ends, or 0 if there is none."""
    if not _JSX.match(text, start):
        return 0
    depth, closer = 0, "}" if text[start] == "{" else ">"
    for token in _TOKEN.finditer(text, start):
        check_nesting(depth := depth + (token[0] == "{") - (token[0] == "}"))
        if token[0] == closer and not depth:
            return token.end()
    opening = text[start : start + 30].partition("\n")[0]
    raise PenblendError(
        f"Its MDX never closes {opening!r}. Close it, or put a backslash before it."
    )


def block_end(text: str, start: int) -> int:
    """Return where the lines of code that start here end, or 0 if they are prose."""
    if _STATEMENT.match(text, start):
        depth = 0
        for token in _TOKEN.finditer(text, start):
            depth += (token[0] in ("{", "(", "[")) - (token[0] in ("}", ")", "]"))
            if not token[0] or (token[0].isspace() and depth <= 0):
                return token.start()
    position = start
    while end := jsx_end(text, position):
        position = space.end() if (space := _SPACE.match(text, end)) else end
    return position if position > start and text[position : position + 1] in "\n" else 0
