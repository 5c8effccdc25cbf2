"""A table comes back with its own cells as they were, and with ours guarded."""

import json

import pytest
from scripted import rewrite_file, rewritten

HEADER = "rewritten,status,reason"


def louder(text):
    return text.replace("bad", "awful")


def lines_of(tmp_path, name, text, reword=louder):
    return rewritten(tmp_path, name, text, reword)[0].removeprefix("\ufeff").splitlines()


@pytest.mark.parametrize(
    "lines",
    [
        ["handle,text,extra", "@anna,It is bad.,+1 guest", "'@piet,It is bad.,- none -"],
        ['"=id","text"', '"1","It is bad."', '"a ""b""","It is bad."'],
        [",text,n", '24" screen,It is bad.,1', " 007 ,It is bad.,2"],
    ],
)
def test_a_csv_files_rows_stay_to_the_letter(tmp_path, lines):
    header, *rows = lines
    expected = [f"{header},{HEADER}", *(f"{row},It is awful.,rewritten," for row in rows)]
    assert lines_of(tmp_path, "a.csv", "\n".join(lines)) == expected


def test_a_tsv_file_has_quoting_only_if_it_had(tmp_path):
    row = '24" screen\tThe "old" one is bad.'
    assert lines_of(tmp_path, "a.tsv", f"item\ttext\n{row}")[1:] == [
        f'{row}\tThe "old" one is awful.\trewritten\t'
    ]
    row = '"24"" screen"\t"The ""old"" one is bad."'
    assert lines_of(tmp_path, "b.tsv", f"item\ttext\n{row}")[1:] == [
        f'{row}\t"The ""old"" one is awful."\trewritten\t'
    ]


def test_rows_of_other_widths_keep_their_columns(tmp_path):
    lines = lines_of(tmp_path, "a.csv", 'text,n\nIt is bad.\n\n"So\nbad.",1,,\n')
    assert lines[1:] == [
        "It is bad.,,It is awful.,rewritten,",
        ",,,unchanged,",
        *('"So', 'bad.",1,"So', 'awful.",rewritten,'),
    ]


def test_another_separator_keeps_the_cells(tmp_path):
    lines = lines_of(tmp_path, "a.csv", "handle;text\n@anna, Bo;It is bad.\n'@piet;It is bad.")
    assert [line.partition(",It")[0] for line in lines[1:]] == ['"@anna, Bo"', "'@piet"]


@pytest.mark.parametrize(
    ("name", "reply", "cell"), [("a.csv", "=1+1", "'=1+1"), ("a.tsv", '"=1+1"', '"""=1+1"""')]
)
def test_what_we_write_is_never_a_formula(tmp_path, name, reply, cell):
    separator = "," if name == "a.csv" else "\t"
    text = f"n{separator}text\n1{separator}It is bad."
    assert lines_of(tmp_path, name, text, lambda _: reply)[1].split(separator)[2] == cell


def test_text_of_another_format_does_not_become_a_formula(tmp_path):
    (source := tmp_path / "a.jsonl").write_text(json.dumps({"n": "=1+1", "text": "It is bad."}))
    rewrite_file(source, output := tmp_path / "a.csv", louder)
    assert output.read_text().splitlines()[1].startswith("'=1+1,")
