"""Sentences from the lines of a text file: one a line, a paragraph a line, wrapped, or verse."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from penblend.corpus.layout import Layout
from penblend.corpus.spool import Texts
from penblend.text.sentences import sentence_spans

_SAMPLE_LINES = 2000
_WIDEST_WRAP = 140
_PROSE_SHARE = 0.15
_STOP = re.compile(r"[.!?。！？](?:\W|$)")
_ENDS_SENTENCE = re.compile(r"[.!?。！？]\W*$")


def is_wrapped(lines: Sequence[str]) -> bool:
    """Whether lines break mid-sentence, just where the next word would not have fitted."""
    sample = [line.rstrip() for line in lines[:_SAMPLE_LINES]]
    if not (
        breaks := [(line, after.strip()) for line, after in pairwise(sample) if line and after]
    ):
        return False
    width = sorted(len(line) for line, _ in breaks)[len(breaks) * 9 // 10]
    full = sum(len(line) + 1 + len(after.split()[0]) > 0.85 * width for line, after in breaks)
    running_on = sum(
        not _ENDS_SENTENCE.search(line) and not after[0].isupper() for line, after in breaks
    )
    return width <= _WIDEST_WRAP and full >= 0.6 * len(breaks) and running_on >= 0.4 * len(breaks)


def paragraphs(lines: Sequence[str], layout: Layout) -> Iterator[list[str]]:
    """Runs of lines that belong together. A blank line, or a line of verse, stands alone."""
    wrapped = layout.lines == "wrapped" if layout.lines else is_wrapped(lines)
    for filled, group in groupby(lines, key=lambda line: bool(line.strip())):
        if not (wrapped and filled):
            yield from ([line] for line in group)
        elif any(map(_STOP.search, run := list(group))):
            yield run
        else:
            yield from ([line] for line in run)


def sentences(lines: Iterable[str], layout: Layout) -> Iterator[str]:
    runs = paragraphs(Texts.of(lines), layout)
    texts = Texts.of(text for run in runs if (text := " ".join(map(str.strip, run))))
    # A file that someone has already cut into sentences is cut better than we would cut it.
    sample = texts[:: len(texts) // _SAMPLE_LINES + 1]
    several = sum(len(sentence_spans(text)) > 1 for text in sample)
    if layout.lines == "single" or (not layout.lines and several < _PROSE_SHARE * len(sample)):
        return iter(texts)
    return (text[start:end] for text in texts for start, end in sentence_spans(text))
