"""Seeded random inputs against what must always hold."""

import csv
import json
from random import Random

import pytest
from toy import reviews, write_csv

from penblend.corpus.corpus import Corpus, sentence_hash, tidy
from penblend.corpus.holdout import hold_out
from penblend.corpus.reading import read_corpus
from penblend.corpus.styles.weights import apportion, normalised, parse_weights
from penblend.corpus.writing import table_header, table_line
from penblend.text.sentences import fitting_spans, sentence_spans
from penblend.training.tokens.edits import DELETE, INSERT, KEEP, edit_script
from penblend.training.tokens.tokenizer import END, Tokenizer

PIECES = [
    *"abc XYZ  .,;!?'\"\\|=+-@0189\t",
    *[
        "é",
        "e\u0301",
        "汤",
        "مرحبا",
        "😀",
        "👩‍👩‍👧",
        "\u00a0",
        "</s>",
        "[PAD]",
        "The soup ",
        "was awful. ",
    ],
]
BREAKS = ["\n", "\r", "\u2028", "\x85", "\x00", "\x0b"]


def random_text(random, pieces=PIECES, most=25):
    return "".join(random.choices(pieces, k=random.randrange(most)))


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.fit((text for text, _ in reviews(200)), 400)


def test_the_tokenizer_is_lossless(tokenizer):
    random = Random(0)
    texts = [random_text(random, PIECES + BREAKS) for _ in range(500)]
    texts += ["".join(chr(random.randrange(0xD000)) for _ in range(9)) for _ in range(200)]
    rows = tokenizer.encode(texts)
    assert tokenizer.decode(rows) == texts
    assert not any(END in row for row in rows)


def test_an_edit_script_turns_its_source_into_its_target(tokenizer):
    random = Random(1)
    for _ in range(300):
        source, target = tokenizer.encode([random_text(random), random_text(random)])
        unread, unwritten = [*source, END], [*target, END]
        for action in edit_script(tokenizer.words(source), tokenizer.words(target)):
            read = None if action == INSERT else unread.pop(0)
            written = None if action == DELETE else unwritten.pop(0)
            assert action != KEEP or read == written
        assert unread == unwritten == []


def test_splitting_loses_only_white_space_and_every_piece_fits():
    random = Random(2)
    for _ in range(300):
        text = random_text(random, most=80)
        spans = [
            piece
            for span in sentence_spans(text)
            for piece in fitting_spans(text, span, lambda part: len(part) <= 9)
        ]
        assert all(0 < end - start <= 9 for start, end in spans)
        assert "".join("".join(text[a:b] for a, b in spans).split()) == "".join(text.split())


@pytest.mark.parametrize("seed", range(30))
def test_a_table_reads_back_as_it_was_written(tmp_path, seed):
    random = Random(seed)
    rows = [
        (f"Row {n} {random_text(random, [*PIECES, chr(10)])}", random.choice(["NA", "007", "a/b"]))
        for n in range(30)
    ]
    path = write_csv(
        tmp_path / "data.csv",
        rows,
        encoding=random.choice(["utf-8", "utf-8-sig", "utf-16"]),
        delimiter=random.choice(",;\t|"),
        quoting=random.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        lineterminator=random.choice(["\n", "\r\n"]),
    )
    assert read_corpus(path).rows() == [(tidy(text), style) for text, style in rows]


@pytest.mark.parametrize("kind", [".csv", ".tsv", ".jsonl"])
def test_what_we_write_reads_back(tmp_path, kind):
    random, names = Random(3), ("text", "style")
    rows = [(tidy(f"{random_text(random)} z"), random.choice(["=a", "b"])) for _ in range(200)]
    lines = table_header(names, kind) + [table_line(names, row, kind) for row in rows]
    (path := tmp_path / f"data{kind}").write_text("\n".join(lines), encoding="utf-8")
    assert read_corpus(path).rows() == rows


def test_weights_survive_being_typed_and_are_shared_out_exactly():
    random, styles = Random(4), ["007", "a,b", "x=y", "New York", "a/b", "é"]
    for _ in range(300):
        weights = {
            style: random.uniform(0, 9) for style in random.sample(styles, random.randint(1, 6))
        }
        typed = ",".join(f" {style.upper()} ={weight}" for style, weight in weights.items())
        assert parse_weights(typed, styles) == weights
        shares, count = normalised(weights, styles), random.randrange(100)
        counts = apportion(count, shares)
        assert sum(counts) == count
        assert all(abs(n - count * share) < 1 for n, share in zip(counts, shares, strict=True))


@pytest.mark.parametrize("build", ["of_rows", "of_pairs"])
def test_no_sentence_is_on_both_sides_of_the_split(build):
    random = Random(5)
    texts = [
        random.choice([str.upper, str.lower])(f"line {random.randrange(900)}") for _ in range(1200)
    ]
    seconds = texts[600:] if build == "of_pairs" else random.choices("ab", k=600)
    corpus = getattr(Corpus, build)(zip(texts, seconds, strict=False))
    train, validation = hold_out(corpus)
    assert len(validation) > 0
    assert len(train) + len(validation) == len(corpus)
    assert not {*map(sentence_hash, train.sample())} & {*map(sentence_hash, validation.sample())}


@pytest.mark.parametrize(
    "command",
    [["reconstruct"], ["rewrite", "--to=positive"], ["rewrite", "--to=positive", "--plain"]],
)
def test_one_output_line_for_each_input_line(cli, model_folder, command):
    random = Random(6)
    lines = [random_text(random, [*PIECES, *BREAKS[2:]], 40) for _ in range(60)]
    stdin = "".join(f"{line}\n" for line in lines)
    assert len(cli(*command, model_folder, stdin=stdin).lines) == len(lines)
    records = cli(*command, model_folder, "--json", stdin=stdin).out.splitlines()
    assert [json.loads(record)["source"] for record in records] == lines
