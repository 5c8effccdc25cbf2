"""Sentences from the lines of a text file: one a line, a paragraph a line, wrapped, or verse."""

from collections.abc import Iterator, Sequence

from penblend.corpus.layout import Layout
from penblend.corpus.spool import Texts
from penblend.text.sentences import sentence_spans
from penblend.text.wrapping import paragraphs

_SAMPLE_LINES = 2000
_PROSE_SHARE = 0.15


def sentences(lines: Sequence[str], layout: Layout) -> Iterator[str]:
    runs = paragraphs(lines, layout.wrapped)
    texts = Texts.of(text for run in runs if (text := " ".join(map(str.strip, run))))
    # A file that someone has already cut into sentences is cut better than we would cut it.
    sample = texts[:: len(texts) // _SAMPLE_LINES + 1]
    several = sum(len(sentence_spans(text)) > 1 for text in sample)
    if layout.lines == "single" or (not layout.lines and several < _PROSE_SHARE * len(sample)):
        return iter(texts)
    return (text[start:end] for text in texts for start, end in sentence_spans(text))
