"""Work grows in step with a paragraph's length. It is counted in lines of code run, not timed."""

import io
import sys
from random import Random

import docx
import pytest
from zipped import zipped
from zipped_samples import SAMPLES, fixed

from penblend.text import differences
from penblend.text.documents.formats import MARKED_KINDS, ZIPPED_KINDS
from penblend.text.documents.plain import plain_passages
from penblend.text.documents.word import WordDocument
from penblend.text.documents.word_edits import Revisions
from penblend.text.sentences import sentence_spans

CUE = "1\n00:00:01,000 --> 00:00:02,000\n"


def growth(work):
    """Give the work for 160 sentences over that for 20, which is 8 if it is linear."""
    counts = []

    def count(*_):
        counts[-1] += 1
        return count

    work(1)  # so that nothing is imported or compiled during the count
    for sentences in 20, 160:
        counts.append(0)
        tracer = sys.gettrace()
        sys.settrace(count)
        try:
            work(sentences)
        finally:
            sys.settrace(tracer)
    return counts[1] / counts[0]


def reworded(passages):
    parts = (part for passage in passages for part in passage.sentences())
    source = "".join(p.respelled(p.text.replace("awful", "very good")) for p in parts)
    assert "very good" in source and "awful" not in source
    return source


@pytest.mark.parametrize(
    ("suffix", "start", "sentence"),
    [
        (".md", "", "It was **awful** today. "),
        (".md", "", "It was [awful](a.md) in `b`!\n"),
        (".md", "", "It was awful &amp; cold.\n"),
        (".md", "", "and it was **awful** and\n"),
        (".html", "<p>", "It was <b>awful</b> today. "),
        (".html", "<p>", "It was awful &amp; cold.\n"),
        (".tex", "", r"It was \emph{awful} in \cite{a}. "),
        (".tex", "", "It was~awful today.\n"),
        (".srt", CUE, "It was <i>awful</i> today. "),
        (".srt", CUE, "It was awful today.\n"),
        (".txt", "", "was awful. And so it\n"),
    ],
)
def test_one_long_paragraph(suffix, start, sentence):
    read = MARKED_KINDS.get(suffix, lambda lines: plain_passages(iter(lines), True))
    assert growth(lambda n: reworded(read((start + sentence * n).splitlines(True)))) < 9


def test_one_long_paragraph_of_word():
    files = {}
    for n in 1, 20, 160:
        paragraph = (document := docx.Document()).add_paragraph()
        for text in ["It was ", "awful", " today. "] * n:
            paragraph.add_run(text).bold = text == "awful"
        document.save(files.setdefault(n, io.BytesIO()))

    def work(n):
        [paragraph] = (document := WordDocument(files[n])).paragraphs
        paragraph.respell(reworded(paragraph.passages()).rstrip("\n"), Revisions(document.root))

    assert growth(work) < 9


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_zipped_file_of_many_paragraphs(suffix):
    make, blocks, _ = SAMPLES[suffix]
    files = {n: zipped(io.BytesIO(), make(fixed("".join(blocks[:3])) * n)) for n in (1, 5, 40)}

    def work(sentences):
        document = ZIPPED_KINDS[suffix](files[max(sentences // 4, 1)])
        lines = (
            "".join(part.respelled(part.text.replace("awful", "good")) for part in p.passages())
            for p in document.paragraphs
        )
        document.rewritten([line.rstrip("\n") for line in lines], document.tracks_changes)

    assert growth(work) < 9


@pytest.mark.parametrize("sentence", ["It was awful. ", "See fig. 2, approx. "])
def test_sentences(sentence):
    assert growth(lambda n: sentence_spans(sentence * n)) < 9


@pytest.mark.parametrize("vocabulary", [3, 5000])
def test_long_texts_are_aligned_a_window_at_a_time(monkeypatch, vocabulary):
    sizes, editops, random = [], differences.LCSseq.editops, Random(0)
    monkeypatch.setattr(differences, "_WINDOW", 100)
    monkeypatch.setattr(
        differences.LCSseq, "editops", lambda a, b: sizes.append(len(a) * len(b)) or editops(a, b)
    )
    words = [f" w{random.randrange(vocabulary)}" for _ in range(3000)]
    old, new = "".join(words), "".join(w if n % 7 else " very good" for n, w in enumerate(words))
    parts = differences.differences(old, new)
    assert "".join(text for kind, text in parts if kind != "added") == old
    assert "".join(text for kind, text in parts if kind != "removed") == new
    assert sum(len(text.split()) for kind, text in parts if kind == "kept") == len(words) * 6 // 7
    assert sum(sizes) < 3 * 100 * len(new.split())
