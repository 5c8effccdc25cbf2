"""Lines as hard as real text, in twelve described styles. No two draws share a line."""

from pathlib import Path
from random import Random
from typing import NamedTuple

WRITTEN = Path(__file__).with_name("lines")
LINES_A_STYLE = 25
_WORDS = range(5, 61)

# Each style's description, and the file of its sources: in the data folder, unless it is ours
STYLES = {
    "polite, friendly English": "politeness/train/impolite.txt",
    "formal English": "formality/valid/informal.txt",
    "casual, chatty English": "formality/valid/formal.txt",
    "simple words that a child would know": "asset/valid/source.txt",
    "plain English for learners": "onestop/valid.tsv",
    "civil language, with no rudeness or swearing": "paradetox/valid.tsv",
    "plain modern English": "kjv_web/valid.tsv",
    "the everyday English of today": "open_styles/train/shakespeare.txt",
    "the English of Shakespeare": WRITTEN / "suite_everyday.txt",
    "polite, professional business English": WRITTEN / "suite_messages.txt",
    "plain words, with no jargon": WRITTEN / "suite_jargon.txt",
    "a warm, friendly voice": WRITTEN / "suite_policies.txt",
}


class Line(NamedTuple):
    style: str
    source: str


def suite(data: Path, draw: int) -> list[Line]:
    """Give draw 0, on which the product is tuned, or draw 1 or 2, on which nothing is."""
    lines = []
    for style, file in STYLES.items():
        rows = (data / file).read_text(encoding="utf-8").splitlines()
        if Path(file).suffix == ".tsv":
            rows = [row.split("\t")[0] for row in rows[1:]]
        texts = sorted({text.strip() for text in rows if len(text.split()) in _WORDS})
        Random(0).shuffle(texts)
        lines += [Line(style, text) for text in texts[draw * LINES_A_STYLE :][:LINES_A_STYLE]]
    return lines
