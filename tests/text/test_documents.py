"""A document's prose is rewritten, and all else comes back byte for byte."""

import csv
import re
import zipfile
from random import Random

import docx
import pandas as pd
import pypdf
import pytest
from file_passages import file_passages
from pypdf.generic import ContentStream, DictionaryObject, NameObject
from toy import ADJECTIVES, reviews, styles_in

from penblend import PenblendError
from penblend.corpus.layout import Layout
from penblend.corpus.reading import read_corpus

# «This» is prose. All else must stay, though it has words that a model would change.
DOCUMENTS = {
    ".md": """\
---
title: The soup was awful today.
---
# The soup was awful today.

$$
a = awful b
$$

«The »_«awful»_« bread was »~~«stale»~~« and poor »$x = poor$« today.»[^awful]

[^awful]: «The soup was nasty today.»

{% include awful.html %}

> [!WARNING]
> «The »[«room»](awful.html "The awful title")« was »<span class="awful">«poor»</span>«»
> «and »`so awful`« for us.»

- [x] «The view was awful »![awful view](a.png)«today.»
1. «See »[awful]« for the »**«poor»**« soup.»

:::awful
«The music was awful today.»
:::

| The soup was awful | b |
|---|---|

[awful]: https://a.example
""",
    ".html": """\
<!DOCTYPE html>
<title>The soup was awful today.</title>
<style>p { color: awful; }</style>
<script>if (a < b) { alert("The soup was awful today."); }</script>
<!-- The soup was awful today. -->
<p class="awful">«The soup was awful today.»</p>
<p>«The »<a href="/poor" title="awful">«waiter»</a>« was poor at »<code>so awful</code>«.»<br>
  «The bread was»
  «»<em>«nasty»</em>« today.»
<pre>The soup was awful today.</pre>{% if awful %}«The room was poor for us.»{% endif %}""",
    ".srt": """\
1
00:00:00,000 --> 00:00:00,900
«The soup was awful»
«today.»

2
00:00:01,000 --> 00:00:01,900
{\\an8}- <i>«The bread was poor today.»</i>
- «Our room seemed »<font color="awful">«nasty»</font>« today!»
""",
    ".vtt": """\
WEBVTT The soup was awful today.

NOTE The soup was awful today.

awful
00:01.000 --> 00:02.000 align:start
<v Awful Al>«The soup was »<c.awful>«awful»</c>« today.»
""",
    ".txt": "  «The soup was awful today.»\t\n\n«The room was poor for us.»",
}


def saved(tmp_path, suffix, ending, encoding="utf-8"):
    """The file, and a pattern for it with any prose."""
    marked = DOCUMENTS[suffix].replace("\n", ending)
    (path := tmp_path / f"a{suffix}").write_bytes(re.sub("[«»]", "", marked).encode(encoding))
    return path, "[^\r\n]*".join(map(re.escape, re.split("«.*?»", marked)))


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_a_format_gives_out_its_prose_and_nothing_else(tmp_path, suffix):
    passages = file_passages(saved(tmp_path, suffix, "\r\n")[0], None)
    found = [run.text for p in passages for _, _, run in p.runs if run.kind == "prose"]
    assert found == re.findall("«(.*?)»", DOCUMENTS[suffix])


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_whatever_a_model_writes_the_rest_is_unchanged(tmp_path, suffix):
    random, taken = Random(0), 0
    path, pattern = saved(tmp_path, suffix, "\r\n")
    passages = file_passages(path, None)
    strange = ["fine", "very good", "", "*", "<b>", "[x]", "-->", "&amp;", "`", "1.", "#", ","]
    for _ in range(300):
        rate, texts = random.random() / 2, []
        for passage in passages:
            words = [
                random.choice(strange) if random.random() < rate else w
                for w in passage.text.split()
            ]
            new = passage.respelled(" ".join(filter(None, words)) or passage.text)
            taken += new not in (None, passage.source)
            texts.append(new or passage.source)
        assert re.fullmatch(pattern, "".join(texts))
        (tmp_path / f"b{suffix}").write_bytes("".join(texts).encode())
        again = file_passages(tmp_path / f"b{suffix}", False)
        assert [len(p.runs) for p in again] == [len(p.runs) for p in passages]
    assert taken > 100


@pytest.mark.parametrize("suffix", DOCUMENTS)
@pytest.mark.parametrize(
    ("ending", "encoding", "strength"),
    [("\n", "utf-8", 1), ("\r\n", "utf-8-sig", 4), ("\r\n", "utf-16", 2), ("\r", "utf-8", 0)],
)
def test_at_any_strength_what_is_not_prose_is_unchanged(
    cli, model_folder, tmp_path, suffix, ending, encoding, strength
):
    (path, pattern), out = saved(tmp_path, suffix, ending, encoding), tmp_path / f"b{suffix}"
    flags = "--to=positive", f"--strength={strength}", "-i", path, "-o", out
    assert cli("rewrite", model_folder, *flags).status == 0
    assert out.read_bytes()[:3] == path.read_bytes()[:3]
    assert re.fullmatch(pattern, text := out.read_bytes().decode(encoding))
    assert ("positive" in styles_in(text)) == bool(strength)


def test_a_word_file_keeps_its_formatting(cli, model_folder, tmp_path):
    document = docx.Document()
    document.add_heading("The soup was awful today.")
    paragraph = document.add_paragraph("The so")
    paragraph.add_run("up was ").italic = True
    paragraph.add_run("awful").bold = True
    paragraph.add_run("\ttoday.")
    document.add_table(1, 1).cell(0, 0).text = "The room was poor for us."
    document.save(source := tmp_path / "a.docx")
    rewrite = "rewrite", model_folder, "--to=positive"
    assert cli(*rewrite, "-i", source, "-o", tmp_path / "b.docx").status == 0

    old, new = (zipfile.ZipFile(tmp_path / name) for name in ("a.docx", "b.docx"))
    assert [n for n in old.namelist() if old.read(n) != new.read(n)] == ["word/document.xml"]
    written = docx.Document(tmp_path / "b.docx")
    heading, runs = written.paragraphs[0].text, written.paragraphs[1].runs
    assert heading == "The soup was awful today."
    assert [run.text for run in runs if not run.bold] == ["The so", "up was ", "\ttoday."]
    assert runs[1].italic and runs[2].text in ADJECTIVES["positive"]
    assert styles_in(written.tables[0].cell(0, 0).text) == {"positive"}
    assert list(map(styles_in, cli(*rewrite, "-i", source).lines)) == [{"positive"}] * 2
    assert "Cannot write .docx" in cli(*rewrite, "It was poor.", "-o", tmp_path / "c.docx").err


@pytest.mark.parametrize("suffix", [".ass", ".po", ".rst", ".yaml"])
def test_another_format_is_refused(cli, model_folder, tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_text("title: The soup was awful today.")
    outcome = cli("rewrite", model_folder, "--to=positive", "-i", path)
    assert (outcome.status, outcome.out) == (1, "") and "--as-text" in outcome.err


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", "The soup was {} today [see @lee:awful, p. 3]."),
        ("a.tex", "The soup was \\emph{{{}}} today~\\cite{{awful}}."),
        ("a.html", '<p>The <span translate="no">awful</span> soup was {} today.</p>'),
    ],
)
def test_a_model_rewrites_around_what_must_stay(cli, model_folder, tmp_path, name, source):
    (path := tmp_path / name).write_text(source.format("nasty"))
    lines = cli("rewrite", model_folder, "--to=positive", "-i", path).lines
    assert lines in [[source.format(word)] for word in ADJECTIVES["positive"]]


def test_a_table_keeps_its_other_cells_and_its_empty_rows(cli, model_folder, tmp_path):
    text = 'id,text,note\n1,"The soup\nwas awful\ntoday.", x \n,,\n2,The room was poor today.,y\n'
    (path := tmp_path / "a.csv").write_text(text)
    out = cli("rewrite", model_folder, "--to=positive", "-i", path).out
    rows = list(csv.reader(out.splitlines(keepends=True)))
    assert [row[:3] for row in rows] == list(csv.reader(text.splitlines(keepends=True)))
    assert re.fullmatch(r"The soup\nwas \w+\ntoday\.", rows[1][3]) and rows[1][4] == "rewritten"


def test_a_data_frame_trains_and_is_rewritten(model):
    frame = pd.DataFrame(reviews(40), columns=["review", "mood"])
    assert read_corpus(frame).texts == read_corpus(frame["review"], frame["mood"]).texts
    frame.loc[2, "review"] = None
    for given in frame[:3], frame["review"][:3]:
        first, _, missing = model.rewrite(given, "positive")
        assert (first.source, styles_in(first.text)) == (frame["review"][0], {"positive"})
        assert (missing.text, missing.status) == ("", "unchanged")
    with pytest.raises(PenblendError, match="one of its columns"):
        model.encode(frame)


SENTENCES = ["The boats had not yet left the harbour.", "Was it late?", "Nobody knew."]


def write_pdf(path, lines):
    writer, name = pypdf.PdfWriter(), NameObject
    page, content = writer.add_blank_page(400, 400), ContentStream(None, None)
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    fonts = {name("/F"): DictionaryObject({name(key): name(v) for key, v in font.items()})}
    page[name("/Resources")] = DictionaryObject({name("/Font"): DictionaryObject(fonts)})
    shown = " ".join(f"({line}) Tj 0 -14 Td" for line in lines)
    content.set_data(f"BT /F 12 Tf 20 380 Td {shown} ET".encode())
    page.replace_contents(content)
    writer.write(path)
    return path


def test_training_reads_the_prose_of_documents(tmp_path):
    page = "<title>A book</title><h1>One</h1><p>{}\n<i>{}</i><p>{}".format(*SENTENCES)
    (tmp_path / "page.html").write_text(page)
    document = docx.Document()
    document.add_paragraph(" ".join(SENTENCES))
    document.save(tmp_path / "word.docx")
    with zipfile.ZipFile(tmp_path / "book.epub", "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="in/a.opf"/></c>')
        book.writestr("in/a.opf", '<p><item id="a" href="a%20b.xhtml"/><itemref idref="a"/></p>')
        book.writestr("in/a b.xhtml", page)
    lines = ["The boats had not yet left the har-", "bour. Was it", "7", "late? Nobody knew."]
    write_pdf(tmp_path / "print.pdf", lines)
    scan = write_pdf(tmp_path / "scan.pdf", [])
    corpus = read_corpus(tmp_path)
    assert corpus.texts == dict.fromkeys(["book", "page", "print", "word"], SENTENCES)
    assert ["seems to be a scan" in reason for reason in corpus.skipped] == [True]
    with pytest.raises(PenblendError, match="seems to be a scan"):
        read_corpus(scan)


def test_a_gutenberg_book_is_read_without_its_licence(tmp_path):
    marks = [f"*** {word} OF THE PROJECT GUTENBERG EBOOK BOATS ***" for word in ("START", "END")]
    lines = ["This eBook is free.", marks[0], *SENTENCES, marks[1], "", "Please give."]
    (path := tmp_path / "a.txt").write_text("\n".join(lines))
    corpus = read_corpus(path)
    assert corpus.texts == {"text": SENTENCES} and corpus.skipped.total() == 4


@pytest.mark.parametrize(
    ("stamp", "notices"),
    [
        ("12/03/24, 09:00 - ", ['Bo created group "a: b"', "Bo: <Media omitted>"]),
        ("[3/12/24, 9:00:07\u202fPM] ", ["Lunch: \u200eBo added Ana", "Bo: \u200eimage omitted"]),
    ],
    ids=["Android", "iOS"],
)
def test_each_author_of_a_chat_is_a_style(tmp_path, stamp, notices):
    messages = [*notices, "Bo: Soup at 12: fine?\nOr bread.", "Ana Vale: Yes."]
    (path := tmp_path / "chat.txt").write_text("\n".join(stamp + line for line in messages))
    corpus = read_corpus(path, layout=Layout(only="all"))
    assert corpus.texts == {"Ana Vale": ["Yes."], "Bo": ["Soup at 12: fine? Or bread."]}
    assert corpus.skipped == {"notices of the chat": 2}


@pytest.mark.parametrize("every", [10, 300])
def test_even_lines_with_a_few_stops_are_not_wrapped_prose(tmp_path, every):
    lines = [f"rain on the old gate {n:03}" + "." * (n % every == 0) for n in range(1, 301)]
    lines[150] = "rain on St. Anne road 15"
    (path := tmp_path / "a.txt").write_text("\n".join(lines))
    assert read_corpus(path).texts == {"text": lines}
