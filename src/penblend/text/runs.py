"""Sharing a rewrite out among the runs of its source: lines, or stretches between markup."""

import re
from collections.abc import Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from rapidfuzz.distance import Levenshtein

from penblend.text.differences import pieces


class Run(NamedTuple):
    """A break reads as one space, and an atom as its text. Neither can change."""

    text: str
    kind: Literal["prose", "break", "atom"] = "prose"


BREAK = Run(" ", "break")
LINE_BREAK = re.compile(r"((?<!\s)[^\S\r\n]*[\r\n]\s*)")


def shared_out(runs: Sequence[Run], rewritten: str) -> list[str] | None:
    """Each run's new text, where a new word goes with the one that it replaces or follows.

    None if an atom would change.
    """
    source = "".join(run.text for run in runs)
    if rewritten == source:
        return [run.text for run in runs]
    if len(runs) == 1 and runs[0].kind == "prose":
        return [rewritten]
    owners = [number for number, run in enumerate(runs) for _ in run.text]  # by character
    old, new = pieces(source), pieces(rewritten)
    ends, texts = list(accumulate(map(len, old))), [""] * len(runs)
    last, follows = 0, True  # the run last written to; whether the piece before was kept too
    for edit in Levenshtein.opcodes(*([p.strip().lower() for p in side] for side in (old, new))):
        for place, piece in enumerate(new[edit.dest_start : edit.dest_end], edit.src_start):
            word = piece.lstrip()
            if edit.tag == "insert":
                homes = [_prose_near(runs, last)] * len(word)
            else:
                homes = owners[ends[place] - len(old[place].lstrip()) : ends[place]]
                homes = (
                    homes
                    if edit.tag == "equal" and len(homes) == len(word)
                    else homes[:1] * len(word)
                )
            space = piece[: len(piece) - len(word)]
            if edit.tag == "equal" and follows and piece == old[place]:
                homes = owners[ends[place] - len(piece) : ends[place]]
            elif homes:
                homes = [_home_of_space(runs, last, homes[0])] * len(space) + homes
            for home, character in zip(homes, piece, strict=False):
                texts[home] += character
                last = home
            follows = edit.tag == "equal"
        follows = edit.tag == "equal"
    if any(run.kind == "atom" and run.text != text for run, text in zip(runs, texts, strict=True)):
        return None
    return [
        run.text if run.kind == "break" else text for run, text in zip(runs, texts, strict=True)
    ]


def _prose_near(runs: Sequence[Run], last: int) -> int:
    return next((n for n in range(last, len(runs)) if runs[n].kind == "prose"), last)


def _home_of_space(runs: Sequence[Run], before: int, after: int) -> int:
    """Where the source had its space between these runs, so that none gets inside an emphasis."""
    between = range(before, after + 1)
    breaks = (n for n in between if runs[n].kind == "break")
    spaced = (
        n
        for n in between
        if (n < after and runs[n].text[-1:].isspace())
        or (n > before and runs[n].text[:1].isspace())
    )
    return next(breaks, next(spaced, after))
