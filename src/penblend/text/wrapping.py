"""Telling hard-wrapped prose from text whose every line stands alone."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

_SAMPLE_LINES = 2000
_WIDEST_WRAP, _LONGEST_SENTENCE_LINES = 140, 20
_STOP = re.compile(r"[.!?。！？](?:\W|$)")
_ENDS_SENTENCE = re.compile(r"[.!?。！？]\W*$")
_INNER_STOP = re.compile(r"[.!?。！？]\W*\w")


def is_wrapped(lines: Sequence[str]) -> bool:
    """Say whether lines break mid-sentence, just where the next word would not have fitted."""
    sample = [line.rstrip() for line in lines[:_SAMPLE_LINES]]
    breaks = [(line, after.strip()) for line, after in pairwise(sample) if line and after]
    if not breaks:
        return False
    # In a long paragraph of prose, a sentence ends inside a line every so often.
    long_runs = len(breaks) > _LONGEST_SENTENCE_LINES * (len(sample) - len(breaks))
    inner_stops = sum(bool(_INNER_STOP.search(line)) for line in sample)
    if long_runs and len(breaks) > _LONGEST_SENTENCE_LINES * inner_stops:
        return False
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(len(line) + 1 + len(after.split()[0]) > 0.85 * width for line, after in breaks)
    running_on = sum(
        not _ENDS_SENTENCE.search(line) and not after[0].isupper() for line, after in breaks
    )
    return width <= _WIDEST_WRAP and full >= 0.6 * len(breaks) and running_on >= 0.4 * len(breaks)


def paragraphs(lines: Sequence[str], wrapped: bool | None) -> Iterator[list[str]]:
    """Group the lines that belong together. A blank line, or a line of verse, stands alone."""
    wrapped = is_wrapped(lines) if wrapped is None else wrapped
    for filled, group in groupby(lines, key=lambda line: bool(line.strip())):
        if not (wrapped and filled):
            yield from ([line] for line in group)
        elif any(map(_STOP.search, run := list(group))):
            yield run
        else:
            yield from ([line] for line in run)
