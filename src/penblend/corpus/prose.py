"""Sentences from the lines of a text file: one a line, a paragraph a line, wrapped, or verse."""

from collections.abc import Iterator, Sequence

from penblend.corpus.layout import Layout
from penblend.corpus.spool import Texts
from penblend.text.limits import MAX_PARAGRAPH_CHARACTERS, MIN_SENTENCES_A_STYLE
from penblend.text.sentences import sentence_spans, sentences_of
from penblend.text.wrapping import paragraphs

_SAMPLE_LINES = 2000
_PROSE_SHARE = 0.15
_MESSAGES = range(MIN_SENTENCES_A_STYLE, 100)  # more are better learned sentence by sentence


def sentences(lines: Sequence[str], layout: Layout) -> Iterator[str]:
    runs = paragraphs(lines, layout.wrapped)
    texts = Texts.of(text for run in runs if (text := " ".join(map(str.strip, run))))
    # A file that someone has already cut into sentences is cut better than we would cut it.
    sample = texts[:: len(texts) // _SAMPLE_LINES + 1]
    several = sum(len(sentence_spans(text)) > 1 for text in sample)
    is_cut = several < _PROSE_SHARE * len(sample) or _are_messages(texts, lines)
    if layout.lines == "single" or (is_cut and not layout.lines):
        return iter(texts)
    return (sentence for text in texts for sentence in sentences_of(text))


def _are_messages(texts: Sequence[str], lines: Sequence[str]) -> bool:
    """Say whether these are a few replies or paragraphs, one a line, and so each one example."""
    return (
        len(texts) in _MESSAGES
        and len(texts) == sum(bool(line.strip()) for line in lines)
        and max(map(len, texts)) <= MAX_PARAGRAPH_CHARACTERS
    )
