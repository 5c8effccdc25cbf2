"""Each line's status and reason, and the closing message that says which lines to read."""

import json

import docx
import pytest
from toy import write_csv

from penblend import PenblendError
from penblend.rewriting.pipeline import Rewriting
from penblend.rewriting.report import Report
from penblend.rewriting.selection import Verdict
from penblend.text.faults import Fault, Kind

FAULTS = {"fine": Kind.ALREADY_THERE, "dull": Kind.NO_CHANGE, "odd": Kind.CHANGED}


@pytest.fixture
def rewrite(cli, model_folder, monkeypatch):
    """Its model turns "bad" into "good", and finds each of the other words' faults."""

    def verdict(text):
        fault = next((Fault(kind) for word, kind in FAULTS.items() if word in text), None)
        return Verdict({text.replace("bad", "good"): 0} if "bad" in text else {}, fault)

    monkeypatch.setattr(
        Rewriting, "outcomes", lambda _, pieces, contexts: list(map(verdict, pieces))
    )
    return lambda path, *flags: cli("rewrite", model_folder, "--to=positive", "-i", path, *flags)


def test_a_line_has_only_the_reasons_of_its_own_prose(rewrite, tmp_path):
    expected = [
        ("It was dull.", "unchanged", Kind.NO_CHANGE.value),
        ("", "unchanged", "it has no words"),
        ("It was *bad*. It was *fine*.", "rewritten", ""),
        ("", "unchanged", "it has no words"),
        ("It was *bad*! *12*.", "rewritten", ""),
        ("# A heading", "unchanged", "it has no words"),
        ("- It was bad and odd.", "review", Kind.CHANGED.value),
        ("- It was bad.", "rewritten", ""),
        ("- It was *fine*. It was *dull*.", "unchanged", Kind.NO_CHANGE.value),
        ("- It was *bad*. It was *dull*.", "review", Kind.NO_CHANGE.value),
        ("- The soup that we had", "unchanged", "the changes are on the lines around it"),
        ("  was bad.", "rewritten", ""),
    ]
    (path := tmp_path / "a.md").write_text("\n".join(line for line, *_ in expected))
    outcome = rewrite(path, "--json")
    results = map(json.loads, outcome.lines)
    assert [(row["source"], row["status"], row["reason"]) for row in results] == expected
    assert outcome.err.splitlines() == [
        f"1 to review: {Kind.CHANGED.value} (line 7)",
        f"1 to review: {Kind.NO_CHANGE.value} (line 10)",
        f"2 unchanged: {Kind.NO_CHANGE.value} (lines 1, 9)",
        "1 skipped: headings",
    ]


def test_rows_and_paragraphs_are_numbered_as_their_file_has_them(rewrite, tmp_path):
    texts = ["It was bad.", "", "It was bad and odd.", "It was fine.", "It was fine."]
    document = docx.Document()
    document.add_heading("A heading")
    for text in texts:
        document.add_paragraph(text)
    document.save(tmp_path / "a.docx")
    assert rewrite(tmp_path / "a.docx", "-o", tmp_path / "b.docx").err.splitlines()[:2] == [
        f"1 to review: {Kind.CHANGED.value} (paragraph 4)",
        f"2 unchanged: {Kind.ALREADY_THERE.value}",
    ]
    table = write_csv(tmp_path / "a.csv", enumerate(texts), ("id", "text"))
    assert rewrite(table).err.splitlines() == [
        f"1 to review: {Kind.CHANGED.value} (row 3)",
        f"2 unchanged: {Kind.ALREADY_THERE.value}",
    ]


def test_a_program_gets_the_commands_file_and_its_closing_message(rewrite, model, tmp_path):
    lines = "# Notes", "- It was bad.", "- It was bad and odd.", "- It was fine.", "- It was fine."
    (source := tmp_path / "a.md").write_text("\n".join(lines))
    closing = rewrite(source, "-o", tmp_path / "b.md").err
    report = model.rewrite_file(source, str(tmp_path / "c.md"), "positive")
    assert (tmp_path / "c.md").read_text() == (tmp_path / "b.md").read_text()
    assert f"{report}\n" == closing
    assert (report.unit, report.rewritten, report.skipped) == ("line", 1, {"headings": 1})
    assert report.review == {Kind.CHANGED.value: [3]}
    assert report.unchanged == {Kind.ALREADY_THERE.value: [4, 5]}
    with pytest.raises(PenblendError, match="already exists"):
        model.rewrite_file(source, tmp_path / "c.md", "positive")


def test_a_program_names_a_tables_column_and_asks_for_choices(rewrite, model, tmp_path):
    table = write_csv(tmp_path / "a.csv", [("It was bad.", "So bad.")], ("text", "note"))
    model.rewrite_file(table, tmp_path / "b.jsonl", "positive", text="note", n=2)
    row = json.loads((tmp_path / "b.jsonl").read_text())
    assert (row["text"], row["choices"][0]["text"]) == ("It was bad.", "So good.")


def test_a_long_list_is_cut_short_whatever_its_reasons_quote():
    report = Report("line")
    for number in [1, 2, 3, *range(5, 4000, 2)]:
        report.add(number, False, Fault(Kind.LOST_TERM, str(number)))
    listed = "lines 1-3, 5, 7, 9, 11, 13, 15, 17, 19, 21 and 1,989 more"
    assert str(report) == f"2,001 unchanged: {Kind.LOST_TERM.value} ({listed})"
