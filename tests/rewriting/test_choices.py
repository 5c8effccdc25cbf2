"""Several rewrites with their scores, and edits with their places."""

import csv
import json
import shutil

import pytest
from toy import styles_in, write_csv

import penblend
from penblend import PenblendError
from penblend.protocols import Candidate, Proposal
from penblend.text.faults import Kind
from penblend.tiny.rewriting.proposer import LatentProposer

SOURCE = "The soup was awful today."


def test_choices_differ_and_the_best_is_the_answer(model):
    (result,) = model.rewrite(SOURCE, "positive", n=3)
    texts, scores = zip(*result.choices, strict=True)
    assert 1 < len(set(texts)) == len(texts) <= 3 and SOURCE not in texts
    assert texts[0] == result.text == model.rewrite(SOURCE, "positive")[0].text
    assert list(scores) == sorted(scores, reverse=True)
    assert model.rewrite("...", "positive", n=3)[0].choices == []


def test_tiny_checks_the_meaning_unless_it_was_saved_with_no_ranker(
    model_folder, tmp_path, monkeypatch
):
    def answer(folder, *candidates):
        proposal = Proposal([Candidate(text, -rank) for rank, text in enumerate(candidates)])
        monkeypatch.setattr(LatentProposer, "__call__", lambda *_: [proposal])
        (result,) = penblend.load(folder).rewrite("The soup was not awful today.", "positive")
        return result.reason or result.text

    lost, kept = "The soup was lovely today.", "The soup was not lovely today."
    assert answer(model_folder, lost, kept) == kept
    assert answer(model_folder, lost) == Kind.NEGATION.value
    config = json.loads((model_folder / "config.json").read_text())
    for name, fields in ("older", {"ranker": None}), ("free", {"free": ["negation"]}):
        shutil.copytree(model_folder, tmp_path / name)
        (tmp_path / name / "config.json").write_text(json.dumps(config | fields))
        assert answer(tmp_path / name, lost) == lost


def test_edits_say_where_they_are(model):
    (result,) = model.rewrite(source := f"✓\n{SOURCE}", "positive")
    assert ("removed", "awful", 15, 20) in result.edits
    changed = source
    for kind, text, start, end in reversed(result.edits):
        if kind != "kept":
            changed = changed[:start] + text * (kind == "added") + changed[end:]
    assert changed == result.text != source


def test_each_kind_of_output_shows_the_choices(cli, model, model_folder, tmp_path):
    command = "rewrite", model_folder, "--to=positive", "-n", 3
    expected = model.rewrite(SOURCE, "positive", n=3)[0].choices
    assert cli(*command, SOURCE).lines[:-1] == [f"{s:.2f}\t{text}" for text, s in expected]
    record = json.loads(cli(*command, "--json", SOURCE).out)
    assert [(choice["text"], choice["score"]) for choice in record["choices"]] == expected
    assert {"kind": "removed", "text": "awful", "start": 13, "end": 18} in record["edits"]
    table = write_csv(tmp_path / "in.csv", [(SOURCE, "7")], ("text", "id"))
    rows = list(csv.DictReader(cli(*command, "-i", table).lines))
    assert [(row["rewritten"], float(row["score"])) for row in rows] == expected
    (page := tmp_path / "in.md").write_text(f"# Lunch\n\n- {SOURCE}\n")
    *_, item = map(json.loads, cli(*command, "--json", "-i", page).lines)
    assert [choice["text"] for choice in item["choices"]] == [f"- {text}" for text, _ in expected]
    assert styles_in(item["text"]) == {"positive"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"to": "positive", "n": 0}, "n is 0"),
        ({"to": "positive", "n": 2, "plain": True}, "one answer"),
        ({"to": "positive", "paraphrase": True}, "only one of"),
        ({"blend": {"positive": 1, "negative": 1}}, "default recipe"),
    ],
)
def test_what_cannot_be_asked_is_refused(model, options, cause):
    with pytest.raises(PenblendError, match=cause):
        model.rewrite(SOURCE, **options)
