"""Each line's status and reason, and the closing message that says which lines to read."""

import json

import docx
import pytest
from toy import write_csv

from penblend.api.model import Model
from penblend.cli.closing import ClosingMessage
from penblend.rewriting.results import Choice, result_of
from penblend.text.faults import Kind

REASONS = {
    "fine": Kind.ALREADY_THERE.value,
    "dull": Kind.NO_CHANGE.value,
    "odd": Kind.MAY_DIFFER.value,
    "12": "it has no words",
}


@pytest.fixture
def rewrite(cli, model_folder, monkeypatch):
    """Its model turns "bad" into "good", and gives each of the other words' reasons."""

    def result(text):
        new = text.replace("bad", "good")
        reason = next((why for word, why in REASONS.items() if word in text), "")
        return result_of(text, new, reason, [Choice(new, 0)])

    monkeypatch.setattr(Model, "rewrite", lambda _, texts, **options: list(map(result, texts)))
    return lambda path, *flags: cli("rewrite", model_folder, "-i", path, *flags)


def test_a_line_has_only_the_reasons_of_its_own_prose(rewrite, tmp_path):
    expected = [
        ("It was dull.", "unchanged", Kind.NO_CHANGE.value),
        ("", "unchanged", "it has no words"),
        ("It was *bad*. It was *fine*.", "rewritten", ""),
        ("", "unchanged", "it has no words"),
        ("It was *bad*! *12*.", "rewritten", ""),
        ("# A heading", "unchanged", "it has no words"),
        ("- It was bad and odd.", "review", Kind.MAY_DIFFER.value),
        ("- It was bad.", "rewritten", ""),
        ("- It was *fine*. It was *dull*.", "unchanged", Kind.NO_CHANGE.value),
        ("- It was *bad*. It was *dull*.", "review", Kind.NO_CHANGE.value),
        ("- The soup that we had", "unchanged", "the changes are on the lines around it"),
        ("  was bad.", "rewritten", ""),
    ]
    (path := tmp_path / "a.md").write_text("\n".join(line for line, *_ in expected))
    outcome = rewrite(path, "--json")
    results = map(json.loads, outcome.lines)
    assert [(own["source"], own["status"], own["reason"]) for own in results] == expected
    assert outcome.err.splitlines() == [
        f"1 to review: {Kind.MAY_DIFFER.value} (line 7)",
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
        f"1 to review: {Kind.MAY_DIFFER.value} (paragraph 4)",
        f"2 unchanged: {Kind.ALREADY_THERE.value} (paragraphs 5-6)",
    ]
    table = write_csv(tmp_path / "a.csv", enumerate(texts), ("id", "text"))
    assert rewrite(table).err.splitlines() == [
        f"1 to review: {Kind.MAY_DIFFER.value} (row 3)",
        f"2 unchanged: {Kind.ALREADY_THERE.value} (rows 4-5)",
    ]


def test_a_long_list_is_cut_short_whatever_its_reasons_quote():
    closing = ClosingMessage()
    for number in [1, 2, 3, *range(5, 4000, 2)]:
        closing.add(number, False, f"{Kind.LOST_TERM.value}: {number}")
    listed = "lines 1-3, 5, 7, 9, 11, 13, 15, 17, 19, 21 and 1,989 more"
    assert list(closing.lines()) == [f"2,001 unchanged: {Kind.LOST_TERM.value} ({listed})"]
