"""The verifier's training rows, from the files in data/."""

from pathlib import Path
from random import Random
from typing import NamedTuple

from penblend.checks.verifier import Case

DATA = Path(__file__).with_name("data")
NO_FAULT, SOME_FAULT = "none", ""  # the second is of a kind that nobody noted

_COPIED = 0.06  # of the sources, and of the targets, which are also shown as their own rewrites
_UNDESCRIBED = 0.12  # of the rows, since a style that has only examples has no description
_STYLE_UNKNOWN = "answered", "commentary", "broken"


class Row(NamedTuple):
    case: Case
    fault: str
    styled: bool | None  # None where that is not known


def table(path: Path) -> list[list[str]]:
    """Read a file's rows, less its header."""
    return [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]]


def written(path: Path) -> list[Row]:
    """Read sources with a good rewrite, and for most of them a faulty one."""
    random, rows = Random(path.stem), []
    for style, source, target, faulty, fault in table(path):
        rows.append(Row(Case(style, source, target), NO_FAULT, True))
        if faulty:
            styled = None if fault in _STYLE_UNKNOWN else True
            rows.append(Row(Case(style, source, faulty), fault, styled))
        for text in source, target:
            if random.random() < _COPIED:
                rows.append(Row(Case(style, text, text), NO_FAULT, text == target))
    if path.stem.startswith("allowed"):  # these are right only under their descriptions
        return rows
    return [_undescribed(row) if random.random() < _UNDESCRIBED else row for row in rows]


def marked(path: Path) -> list[Row]:
    """Read a chat model's candidates, with the marks that MARKING.md describes."""
    return [Row(Case(*case), fault, styled == "1") for *case, fault, styled in table(path)]


def _undescribed(row: Row) -> Row:
    return Row(row.case._replace(style=""), row.fault, None)
