import csv
import json
import subprocess
import sys
import textwrap

import pytest
import torch
from toy import SMALL_FLAGS, reviews, styles_in, write_csv

from penblend import PenblendError
from penblend.cli.streams import chunks, emit
from penblend.rewriting.pipeline import Rewriting

COMMAND = [sys.executable, "-m", "penblend"]


def test_train_reports_on_standard_error_and_ends_with_the_task(cli, reviews_csv, tmp_path):
    outcome = cli("train", reviews_csv, "-o", tmp_path / "mon modèle", "--steps", 40, *SMALL_FLAGS)
    assert (outcome.status, outcome.out) == (0, "")
    assert "  positive: " in outcome.err.partition("Step 40")[2]
    assert outcome.err.splitlines()[-1].startswith("Rewriting 30 held-out sentences: ")
    assert outcome.err.count("\n  -> ") == 4
    assert "trained for 40 steps" in cli("inspect", tmp_path / "mon modèle").out


def test_inspect_shows_what_was_understood(cli, tmp_path):
    path = write_csv(
        tmp_path / "a.csv", [*reviews(20), ("", "positive")], header=("Review", "Mood")
    )
    out = cli("inspect", path).out
    expected = (
        "text is 'Review', style is 'Mood'",
        "negative: 10",
        reviews(1)[0][0],
        "Skipped 1: rows with no text",
    )
    assert all(part in out for part in expected)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
def test_generated_tables_are_ready_to_train_on(cli, model_folder, tmp_path, suffix):
    path = tmp_path / f"synth{suffix}"
    cli(
        "generate",
        model_folder,
        "--mix",
        "positive=0.7,negative=0.3",
        "-n",
        20,
        "--seed",
        1,
        "-o",
        path,
    )
    assert json.loads(cli("inspect", path, "--json").out)["styles"] == {
        "negative": 6,
        "positive": 14,
    }


def test_encode_pipes_into_decode(cli, model_folder, unseen_negatives):
    for flags in [], ["--json"]:
        vectors = cli("encode", model_folder, *flags, *unseen_negatives[:3]).out
        assert cli("decode", model_folder, stdin=vectors).lines == unseen_negatives[:3]
    assert len(cli("interpolate", model_folder, *unseen_negatives[:2], "--steps", 4).lines) == 4


def test_a_markdown_draft_keeps_everything_but_its_prose(cli, model_folder, tmp_path):
    draft = textwrap.dedent("""\
        ---
        title: The soup was awful today.
        ---
        # The soup was awful today.

        The bread was {0} today. We thought the
        room was {0} at lunch.

        - The view was {0} for us.
        > 1. The music was {0} on Sunday.

        ```
        The soup was awful today.

        ```

            The soup was awful today.
        """)
    (path := tmp_path / "my drâft.md").write_text(draft.format("nasty"), encoding="utf-16")
    out = cli("rewrite", model_folder, "--to", "positive", "-i", path).out
    for word in "lovely", "superb", "great", "fine":
        out = out.replace(word, "{0}")
    assert out == draft


def test_wrapped_text_is_rewritten_by_sentence_on_the_same_lines(
    cli, model_folder, tmp_path, unseen_negatives
):
    lines = textwrap.wrap(" ".join(unseen_negatives[:12]), 50)
    (path := tmp_path / "a.txt").write_text("\n".join(lines))
    out = cli("rewrite", model_folder, "--to", "positive", "-i", path).lines
    assert [len(line.split()) for line in out] == [len(line.split()) for line in lines]
    assert styles_in(" ".join(out)) == {"positive"}


def test_a_table_gains_columns_and_its_text_stays_text(cli, model_folder, tmp_path):
    rows = [("007", "The soup was awful today.", "-5"), ("8", "", "x"), ("9", "=1+1", "@a")]
    source = write_csv(tmp_path / "in.csv", rows, header=("id", "text", "status"), delimiter=";")
    cli("rewrite", model_folder, "--to", "positive", "-i", source, "-o", tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        header, first, blank, formula = csv.reader(file)
    assert header == ["id", "text", "status", "rewritten", "status_2", "reason"]
    assert (tuple(first[:3]), styles_in(first[3]), first[4]) == (rows[0], {"positive"}, "rewritten")
    assert blank[:5] == ["8", "", "x", "", "unchanged"]
    assert formula[1:4] == ["=1+1", "@a", "'=1+1"]  # only the cell that we write is guarded


def test_json_lines_keep_their_other_fields(cli, model_folder, tmp_path):
    record = {"id": 7, "tags": ["a"], "text": "The soup was awful today."}
    (path := tmp_path / "in.jsonl").write_text(json.dumps(record))
    out = json.loads(cli("rewrite", model_folder, "--to", "positive", "-i", path).out)
    assert record.items() < out.items()
    assert out["status"] == "rewritten"


def test_an_output_never_replaces_a_file_or_appears_in_part(cli, model_folder, tmp_path):
    (path := tmp_path / "a.txt").write_text("The soup.")
    assert "is the input too" in cli("reconstruct", model_folder, "-i", path, "-o", path).err
    assert "already exists" in cli("generate", model_folder, "-o", path).err
    late_error = "a\n" * 20_000 + "x" * 2_000_000
    assert (
        "limit"
        in cli("rewrite", model_folder, "--to=positive", "-o", tmp_path / "b", stdin=late_error).err
    )
    assert {file.name for file in tmp_path.iterdir()} == {"a.txt", "b.journal", "b.partial"}
    assert path.read_text() == "The soup."


def test_input_is_read_a_chunk_at_a_time():
    lines = iter(["The soup."] * 1_000_000)
    next(chunks(lines, len, typed=False))
    assert len(list(lines)) == 999_000
    assert len(next(chunks(["x" * 150_000] * 9, len, typed=False))) == 2


@pytest.mark.parametrize(
    ("arguments", "stdin", "cause"),
    [
        (["generate", "--blend", "positive=much"], "", "not a number"),
        (["generate", "--blend", "positive=nan"], "", "0 or more"),
        (["generate", "--mix", "positive=1,Positive=2"], "", "given twice"),
        (["generate", "--blend", "happy=1"], "", "negative, positive"),
        (["generate", "-n", "many"], "", "-n"),
        (["generate", "--colour"], "", "--colour"),
        (["generate", "-o", "a.xlsx"], "", "Use .txt"),
        (["rewrite", "--to", "happy"], "", "negative, positive"),
        (["rewrite", "--to", "positive", "-i", "missing.txt"], "", "missing.txt"),
        (["rewrite", "--to", "positive"], b"caf\xe9\n", "--encoding"),
        (["rewrite", "--to", "positive", "Go.", "caf\udce9"], "", "Text 2 is not valid"),
        (["decode"], "[1, 2]\n", "Line 1"),
        (["encode"], "x " * 99, "Line 1 has"),
    ],
)
def test_a_mistake_is_a_short_message(cli, model_folder, arguments, stdin, cause):
    outcome = cli(arguments[0], model_folder, *arguments[1:], stdin=stdin)
    assert outcome.status != 0
    assert cause in outcome.err
    assert len(outcome.err.splitlines()) <= 2


def test_a_pipe_closed_early_is_a_quiet_exit(model_folder):
    command = [*COMMAND, "generate", model_folder, "-n", "5000", "--raw"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdout.readline()
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_inspecting_data_and_bad_input_do_not_import_torch(reviews_csv):
    program = (
        "import sys; from penblend.cli.main import run; run(['--help']); run(['train', '--help']);"
        "run(['rewrite', '--as=kind', '-i', sys.argv[1], '--text=absent']);"
        "run(['inspect', sys.argv[1]]); sys.exit('torch' in sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, reviews_csv], capture_output=True, text=True
    )
    assert done.returncode == 0
    assert "--minutes" in done.stdout and "absent" in done.stderr


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_the_tiny_demo_runs_anywhere(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = cli("demo", "--recipe=tiny", "--minutes", 0.1)
    assert outcome.status == 0
    assert all(part in outcome.out for part in ("austen + bible", "  -> ", "Try next"))
    assert {path.name for path in (tmp_path / "penblend-demo").iterdir()} == {"styles", "modern"}


def test_a_demo_that_cannot_download_names_the_one_that_need_not(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("penblend.inference.downloads.STYLED_BASE", str(tmp_path))
    outcome = cli("demo")
    assert outcome.status and "--recipe tiny` needs no download" in outcome.err
    assert not any(tmp_path.iterdir())


def test_running_out_of_memory_names_a_remedy(cli, model_folder, monkeypatch):
    monkeypatch.setattr(Rewriting, "outcomes", lambda *_: torch.empty(2**60))
    outcome = cli("rewrite", model_folder, "--to=positive", "The soup was cold.")
    assert outcome.status == 1 and "The memory ran out" in outcome.err and "--server" in outcome.err


def test_a_flag_that_cannot_apply_gets_a_warning(cli, reviews_csv, model_folder, tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(text for text, _ in reviews(40)))
    rows = [(text, f"{text}!", style) for text, style in reviews(40)]
    pairs = write_csv(tmp_path / "pairs.csv", rows, ("source", "target", "mood"))
    for arguments, warning in [
        (["inspect", reviews_csv, "--sheet=2"], "--sheet is ignored"),
        (["inspect", tmp_path, "--text=review"], "--text is ignored"),
        (["inspect", reviews_csv, "--attributes=style"], "The attributes are ignored"),
        (["rewrite", model_folder, "--to=positive", "-i", pairs, "--lines=single"], "--lines is"),
        (["rewrite", model_folder, "--to=positive", "--fgim-loss=full", "a"], "--fgim-loss does"),
        (
            [
                "train",
                pairs,
                "-o",
                tmp_path / "m",
                "--recipe=tiny",
                "--steps=1",
                "--attributes=mood",
            ],
            "The attributes",
        ),
    ]:
        outcome = cli(*arguments)
        assert outcome.status == 0 and f"warning: {warning}" in outcome.err
    assert not cli("inspect", reviews_csv, "--text=text", "--separator=,", "--header").err


def test_a_file_that_appears_during_the_run_is_not_replaced(tmp_path):
    def lines():
        (tmp_path / "out.txt").write_text("theirs")
        yield "ours"

    with pytest.raises(PenblendError, match="The result is in") as caught:
        emit(lines(), tmp_path / "out.txt")
    (spare,) = tmp_path.glob("out-*.txt")
    assert str(spare) in str(caught.value)
    assert {path.read_text() for path in tmp_path.iterdir()} == {"theirs", "ours\n"}
