"""Training data as people really save it."""

import base64
import gzip
import json
import re
import textwrap
import unicodedata

import duckdb
import openpyxl
import pandas
import pytest
from toy import reviews, write_csv

from penblend import PenblendError, PenblendWarning
from penblend.corpus.layout import Layout
from penblend.corpus.reading import read_corpus
from penblend.corpus.tables import read_table
from penblend.corpus.writing import table_line
from penblend.text.sentences import sentence_spans

ROWS = [
    *reviews(24),
    ('The café, "Zoë’s", cost €5; it was fine.', "positive"),
    ('"Awful [sic] (really)," she said.', "negative"),
]


def lines_file(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def workbook(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "options",
    [
        {"delimiter": ";"},
        {"delimiter": "\t"},
        {"encoding": "utf-8-sig"},
        {"encoding": "utf-16"},
        {"encoding": "cp1252"},
        {"lineterminator": "\r"},
        {"header": (" Text ", "STYLE")},
        {"header": ("what was said", "mood")},
        {"header": None},
    ],
    ids=str,
)
def test_csv_dialects(tmp_path, options):
    assert read_corpus(write_csv(tmp_path / "a.csv", ROWS, **options)).rows() == ROWS


def test_other_formats_give_the_same_corpus(tmp_path):
    records = [{"text": text, "label": style} for text, style in ROWS]
    jsonl = lines_file(tmp_path / "a.jsonl", map(json.dumps, records))
    duckdb.read_json(str(jsonl)).write_parquet(str(tmp_path / "a.parquet"))
    (tmp_path / "a.jsonl.gz").write_bytes(gzip.compress(jsonl.read_bytes()))
    lines_file(tmp_path / "a.json", [json.dumps(records, indent=2)])
    lines_file(tmp_path / "a.tsv", map("\t".join, [("text", "style"), *ROWS]))
    lines_file(tmp_path / "tabs.txt", (f"{style}\t{text}" for text, style in ROWS))
    workbook(
        tmp_path / "a.xlsx",
        {"Notes": [["From May"]], "Data": [["Reviews"], [], ("text", "style"), *ROWS]},
    )
    assert {path.name for path in tmp_path.iterdir() if read_corpus(path).rows() != ROWS} == set()


def test_decomposed_accents(tmp_path):
    rows = [(unicodedata.normalize("NFD", text), style) for text, style in ROWS]
    assert read_corpus(write_csv(tmp_path / "a.csv", rows)).rows() == ROWS


def test_what_is_skipped_is_counted(tmp_path):
    extras = [(), ("", ""), ("", "positive"), ("No label here.", ""), ("text", "style")]
    rows = [("Survey, May", ""), ("text", "style"), *ROWS[:9], *extras, *ROWS[9:]]
    corpus = read_corpus(write_csv(tmp_path / "a.csv", rows, header=None))
    assert corpus.rows() == ROWS
    assert corpus.skipped == {
        "rows above the table": 1,
        "empty rows": 2,
        "rows with no text": 1,
        "rows with no style": 1,
        "repeated headers": 1,
    }


def test_a_very_long_quoted_cell_is_not_a_quoting_error(tmp_path):
    path = write_csv(tmp_path / "a.csv", [("so, " * 50_000, "positive"), *ROWS])
    assert read_corpus(path).rows() == ROWS


def test_half_an_emoji_and_missing_values():
    corpus = read_corpus(["cut \ud83d", float("nan"), None], [1.0, 2, 2])
    assert (corpus.rows(), corpus.skipped) == ([("cut \ufffd", "1")], {"rows with no text": 2})


def test_a_pasted_dump_is_skipped_and_counted():
    corpus = read_corpus([text for text, _ in ROWS] + ["( np ( dt the ) ) " * 1000])
    assert len(corpus) == len(ROWS)
    assert corpus.skipped == {"rows over 100 times the usual length": 1}


@pytest.mark.parametrize("form", ['"{}"', '"{}', '{}"', "[{}] (so)"])
def test_quotes_and_brackets_in_every_line_of_a_tsv_are_kept(tmp_path, form):
    rows = [(form.format(text), style) for text, style in reviews(20)]
    path = lines_file(tmp_path / "a.tsv", map("\t".join, [("text", "style"), *rows]))
    assert read_corpus(path).rows() == rows


def test_labels_stay_text_and_merge_by_case_and_spaces(tmp_path):
    labels = ["yes", "NA", "007", "../a/b", "Pos", "pos ", "pos", "pos", "ｐｏｓ"] * 3
    path = write_csv(tmp_path / "a.csv", [(t, s) for (t, _), s in zip(ROWS, labels, strict=False)])
    assert read_corpus(path).styles == ["../a/b", "007", "NA", "pos", "yes"]


def test_flags_override_each_guess(tmp_path):
    rows = [(text, f"Another {text}", style, n % 3) for n, (text, style) in enumerate(ROWS)]
    path = write_csv(tmp_path / "a.csv", rows, header=("first", "second", "mood", "stars"))
    with pytest.raises(PenblendError, match="'first', 'second' could each be the text"):
        read_corpus(path)
    with pytest.raises(PenblendError, match="'mood', 'stars' could each be the style"):
        read_corpus(path, layout=Layout(text="first"))
    assert read_corpus(path, layout=Layout(text="1", style="MOOD")).rows() == ROWS
    assert read_corpus(path, layout=Layout(text="first", style="none")).styles == ["text"]
    pairs = read_corpus(path, layout=Layout(source="second", target="first"))
    assert (pairs.paired, pairs.styles) == (True, ["second", "first"])

    japanese = [("スープはとても冷たかった。", "a"), ("パンはおいしかった。", "b")] * 3
    path = write_csv(tmp_path / "b.dat", japanese, None, "shift_jis", delimiter="~")
    layout = Layout(encoding="shift_jis", separator="~", header=False, text="1")
    assert read_corpus(path, layout=layout).rows() == japanese

    path = workbook(tmp_path / "c.xlsx", {"May": ROWS[:12], "June": ROWS[12:]})
    with pytest.raises(PenblendError, match="May, June"):
        read_corpus(path)
    assert read_corpus(path, layout=Layout(sheet="June")).rows() == ROWS[12:]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1250", "Obsługa była świetna, a żurek gorący. Wrócimy tu jeszcze jesienią."),
        ("cp1250", "Obsluha byla velmi příjemná a jídlo výborné. Určitě se ještě vrátíme."),
        ("cp1254", "Çorba soğuk geldi, ama tatlı çok başarılıydı. Yarın yine geleceğiz."),
        ("cp1252", "Le garçon était très aimable, mais la crème brûlée a déçu."),
        ("cp1252", "La città è bella, però il caffè costa più di così."),
        ("cp1251", "Обслуживание было отличным, а суп очень вкусным."),
        ("shift_jis", "スープはとても冷たかった。パンはおいしかった。"),
        ("utf-8", "😀 ok ✓✓ ¯\\_(ツ)_/¯"),
    ],
)
@pytest.mark.filterwarnings("ignore:.* by a guess")
def test_an_encoding_is_detected(tmp_path, encoding, text):
    path = write_csv(tmp_path / "a.csv", [(text, "a")] * 3, encoding=encoding)
    assert read_corpus(path).texts == {"a": [text] * 3}


@pytest.mark.parametrize(
    ("start", "encoding", "text"),
    [
        ('<meta charset="iso-8859-9">', "iso-8859-9", "Saksı ağır."),
        (
            '<meta http-equiv=content-type content="text/html; charset=latin2">',
            "latin2",
            "Kot śpi.",
        ),
        ('<?xml version="1.0" encoding="windows-1257"?>', "cp1257", "Ačiū."),
        ('<meta charset="iso-8859-1">', "cp1252", "It’s €5."),
    ],
)
@pytest.mark.filterwarnings("error::penblend.PenblendWarning")
def test_a_declared_charset_is_used(tmp_path, start, encoding, text):
    (path := tmp_path / "a.html").write_bytes(f"{start}<p>{text}</p>".encode(encoding))
    assert read_corpus(path).texts == {"text": [text]}


def test_an_unsure_encoding_names_the_flag_once(cli, tmp_path):
    (path := tmp_path / "a.txt").write_bytes(b"hi \xe9\n")
    assert cli("inspect", path).err.count("--encoding") == 1
    assert cli("inspect", path, "--encoding", "cp1252").err == ""
    path.write_bytes(bytes(range(256)))
    with pytest.raises(PenblendError, match="Give --encoding"):
        read_corpus(path)


def test_a_column_that_was_encoded_twice(tmp_path):
    texts = ["Et voilà", "Très bien 😅", "Yes."]
    records = [{"content": text.encode().decode("latin-1"), "label": "a"} for text in texts]
    assert read_corpus(lines_file(tmp_path / "a.jsonl", map(json.dumps, records))).texts == {
        "a": texts
    }
    rows = [("CAFÉ»", "a"), ("Très bien.", "a"), ("Déjà vu.", "a")]  # the first decodes by chance
    assert read_corpus(write_csv(tmp_path / "a.csv", rows)).rows() == rows


def folder_of(folder, *names):
    for name in names:
        lines_file(folder / name, (f"{text}\n" for text, _ in reviews(12)))
    return folder


@pytest.mark.parametrize(
    ("names", "styles", "warns"),
    [
        (["on-slow-soup.md", "The bus I miss.html", "dryer.md"], ["text"], False),
        (["2024-05-01.md", "2024-06-01.md"], ["text"], False),
        (["soup.md", "bus.md"], ["bus", "soup"], True),
        (["on-slow-soup.txt", "the-late-bus.txt"], ["on-slow-soup", "the-late-bus"], True),
        (["train.txt", "test.txt"], ["test", "train"], False),
        (["ana/on-slow-soup.md", "bo/the-late-bus.md"], ["ana", "bo"], False),
    ],
)
def test_a_folder_of_articles_is_one_style(cli, tmp_path, names, styles, warns):
    outcome = cli("inspect", folder_of(tmp_path, *names), "--json")
    assert list(json.loads(outcome.out)["styles"]) == styles
    assert ("--style none" in outcome.err) == warns
    outcome = cli("inspect", tmp_path, "--json", "--style", "none")
    assert (json.loads(outcome.out)["styles"], outcome.err) == ({"text": 12 * len(names)}, "")


@pytest.mark.parametrize(
    ("names", "styles"),
    [
        (["s.train.0", "s.train.1", "s.dev.0", "s.test.1", "reference.0"], ["0", "1"]),
        (["formal", "informal", "README.md", "LICENSE", "run.py"], ["formal", "informal"]),
        (["train/formal", "train/informal", "test/formal.ref0"], ["formal", "informal"]),
        (["train/pos/1.txt", "train/neg/1.txt", "test/pos/1.txt"], ["neg", "pos"]),
        (["rt-polarity.pos", "rt-polarity.neg"], ["neg", "pos"]),
        (["ana/1", "bo/1"], ["ana", "bo"]),
        (["train.source", "train.target"], ["source", "target"]),
    ],
)
def test_a_research_data_set(tmp_path, names, styles):
    (folder_of(tmp_path, *names) / "model.bin").write_bytes(bytes(range(256)))
    corpus = read_corpus(tmp_path)
    assert {style: len(texts) for style, texts in corpus.texts.items()} == dict.fromkeys(styles, 12)
    assert corpus.paired == ("source" in styles)
    assert corpus.skipped.total() >= len(names) - 1


def test_a_folder_of_books(tmp_path):
    prose = ["Dr. Grey came down to the harbour before any of the boats had left.", "Was it late?"]
    prose += [text for text, _ in reviews(30)]
    verse = [
        "The river keeps its silver under stone",
        "and nothing that we carried stays our own",
    ] * 4
    wrapped = [textwrap.fill(" ".join(part), 60) + "\n" for part in (prose[:16], prose[16:])]
    lines_file(tmp_path / "novelist" / "wrapped.txt", wrapped)
    lines_file(tmp_path / "essayist.txt", [" ".join(prose[:9]), " ".join(prose[9:])])
    lines_file(tmp_path / "poet.txt", verse)
    (tmp_path / ".DS_Store").write_bytes(b"\0")
    (tmp_path / "novelist" / "cover.png").write_bytes(b"PNG")
    corpus = read_corpus(tmp_path)
    assert corpus.texts == {"essayist": prose, "novelist": prose, "poet": verse}
    assert set(corpus.skipped) == {".DS_Store (hidden)", "novelist/cover.png (not a text file)"}
    assert len(read_corpus(tmp_path, layout=Layout(lines="single")).texts["essayist"]) == 2


def test_pair_columns_in_capitals_give_the_usual_styles(tmp_path):
    path = write_csv(tmp_path / "a.csv", [("b", "a")], header=("TARGET", " Source"))
    assert read_corpus(path).texts == {"source": ["a"], "target": ["b"]}


def test_parallel_files(tmp_path):
    lines_file(tmp_path / "source.txt", ["a b", "", "c d"])
    lines_file(tmp_path / "target.txt", ["A B", "lost", "C D"])
    assert read_corpus(tmp_path).texts == {"source": ["a b", "c d"], "target": ["A B", "C D"]}
    lines_file(tmp_path / "target.txt", ["A B", "C D"])
    with pytest.raises(PenblendError, match="has 3 lines and .* has 2"):
        read_corpus(tmp_path)


BODY = [f"{text},{style}" for text, style in reviews(30)]


@pytest.mark.parametrize(
    ("name", "lines", "cause"),
    [
        ("a.csv", [], "is empty"),
        ("a.csv", ["text,style"], "header and no rows"),
        ("a.csv", ["text,style", *BODY[:3]], "too small.*'negative' has 2"),
        ("a.csv", ["text,style", *BODY, "Just one.,rare"], "too small.*'rare' has 1"),
        (
            "a.csv",
            ["text,style", *(f"{row}{n}" for n, row in enumerate(BODY))],
            "'style' is unlikely",
        ),
        ("a.csv", ["text,style", *BODY, "Well, no quotes,positive"], "'Well' has 3 cells"),
        ("a.csv", ["text,style", '"Open, and so on,positive', *BODY], "line 2: a quotation mark"),
        ("a.jsonl", ['{"text": "a"}', '{"text": '], "line 2: this is not valid JSON"),
        ("a.csv", ["text,style", ",a", ",b"], "skipped 2 rows with no text"),
        ("a.jsonl", ["7"], "expected an object"),
        ("a.txt", ["x" * 10_000_000], "Line 1 .* limit of 1,000,000"),
        ("a.xlsx", ["text"], "not a readable workbook"),
        ("a.parquet", ["text"], "not a readable Parquet"),
        ("a.csv.gz", ["text"], "Cannot read"),
        ("a.rtf", ["{\\rtf1}"], "Save it as"),
        ("a.pdf", ["%PDF"], "not a readable PDF"),
        ("a.epub", ["PK"], "not a readable EPUB"),
        ("a.docx", ["PK"], "not a readable .docx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_data_is_one_line_and_leaves_nothing_behind(cli, tmp_path, name, lines, cause):
    path = lines_file(tmp_path / name, lines)
    outcome = cli("train", path, "-o", tmp_path / "model")
    assert outcome.status == 1
    assert len(outcome.err.splitlines()) == 1
    assert re.search(cause, outcome.err)
    assert list(tmp_path.iterdir()) == [path]


def test_a_large_table_is_refused_for_too_many_styles_from_its_first_rows(tmp_path):
    rows = [("A sentence that is long enough to count.", f"s{n % 300}") for n in range(30_000)]
    with pytest.raises(PenblendError, match="300 different values in 2,999 rows"):
        read_corpus(write_csv(tmp_path / "a.csv", rows))
    rows = [(text, "a" if n < 29_000 else "b") for n, (text, _) in enumerate(rows)]
    assert read_corpus(write_csv(tmp_path / "b.csv", rows)).styles == ["a", "b"]


def test_too_many_styles_and_unequal_lists():
    with pytest.raises(PenblendError, match="limit of 200"):
        read_corpus(["a b"] * 300, range(300))
    with pytest.raises(PenblendError, match="2 texts and 1 styles"):
        read_corpus(["a b", "c d"], ["x"])


def test_attributes_are_read_beside_their_pairs(tmp_path):
    rows = [("a", "b", "Past"), ("c", "d", " past"), ("e", "f", "past"), ("g", "h", "")]
    path = write_csv(tmp_path / "a.csv", rows, ("source", "target", "Tense"))
    for corpus in read_corpus(path, attributes="tense"), read_corpus(rows, attributes=["Tense"]):
        assert corpus.attributes == {"Tense": ["past"] * 3}
        assert corpus.texts == {"source": ["a", "c", "e"], "target": ["b", "d", "f"]}
        assert corpus.skipped == {"pairs with an empty attribute": 1}
    for name, cause in ("voice", "no column 'voice'"), ("target", "a side of the pairs"):
        with pytest.raises(PenblendError, match=cause):
            read_corpus(path, attributes=name)
    with pytest.raises(PenblendError, match="Rename that column"):
        read_corpus(rows, attributes="length")
    with pytest.raises(PenblendError, match="unlikely to be an attribute"):
        read_corpus([("a", "b", n) for n in range(201)], attributes="id")


def test_parquet_text_that_is_stored_as_bytes(tmp_path):
    query = "select encode('Très bon.') as text, encode('good') as style, now() as written"
    duckdb.sql(query).write_parquet(str(tmp_path / "a.parquet"))
    assert read_corpus(tmp_path / "a.parquet").texts == {"good": ["Très bon."]}
    frame = pandas.DataFrame({"text": ["Très bon.".encode()], "style": [b"good"]})
    assert read_corpus(frame).texts == {"good": ["Très bon."]}


def test_parquet_text_in_another_encoding_is_never_garbled(tmp_path):
    query = r"select 'Tr\xE8s bon.'::blob as text, '\x00\xFF'::blob as picture"
    duckdb.sql(query).write_parquet(str(path := tmp_path / "a.parquet"))
    with pytest.raises(PenblendError, match="'text' holds bytes.*--encoding"):
        read_corpus(path)
    assert read_corpus(path, layout=Layout(encoding="latin-1")).texts == {"text": ["Très bon."]}


@pytest.mark.parametrize("suffix", [".csv", ".jsonl"])
def test_rewriting_carries_other_bytes_through_as_base64(cli, model_folder, tmp_path, suffix):
    query = r"""select encode('The soup was awful.') as text, key, {'bytes': key} as picture
        from (values ('\x89PNG\xFF'::blob), ('abc'::blob)) as keys(key)"""
    duckdb.sql(query).write_parquet(str(path := tmp_path / "a.parquet"))
    output = path.with_suffix(suffix)
    assert cli("rewrite", model_folder, "--to=positive", "-i", path, "-o", output).status == 0
    table = read_table(output, Layout())
    assert table.column(0) == ["The soup was awful."] * 2
    assert list(map(base64.b64decode, table.column(1))) == [b"\x89PNG\xff", b"abc"]
    assert [json.loads(cell)["bytes"] for cell in table.column(2)] == table.column(1)


@pytest.mark.parametrize(
    ("column", "role", "content", "roles"),
    [
        ("messages", "role", "content", ("system", "user", "assistant")),
        ("conversations", "from", "value", ("system", "human", "gpt")),
    ],
)
def test_pairs_in_the_chat_formats(tmp_path, column, role, content, roles):
    def record(*turns):
        return {column: [{role: roles[who], content: text} for who, text in turns], "source": "web"}

    records = [
        record((0, "Be formal."), (1, "hi"), (2, "Hello.")),
        record((1, "bye"), (2, "Goodbye."), (1, "ta"), (2, "Thank you."), (1, "unanswered")),
    ]
    jsonl = lines_file(tmp_path / "a.jsonl", map(json.dumps, records))
    lines_file(tmp_path / "a.json", [json.dumps(records) + " " * 1_000_000])
    duckdb.read_json(str(jsonl)).write_parquet(str(tmp_path / "a.parquet"))
    write_csv(tmp_path / "a.csv", [(json.dumps(r[column]), "web") for r in records], (column, "id"))
    for path in tmp_path.iterdir():
        corpus = read_corpus(path)
        assert corpus.paired
        assert corpus.texts == {
            "source": ["hi", "bye", "ta"],
            "target": ["Hello.", "Goodbye.", "Thank you."],
        }
        assert corpus.skipped == {"system prompts and other turns outside a pair": 2}


def test_chat_pairs_with_parts_tools_and_weights(tmp_path):
    turns = [
        {"role": "user", "content": [{"type": "text", "text": "hi"}, {"type": "image_url"}]},
        {"role": "assistant", "content": None, "tool_calls": []},
        {"role": "tool", "content": "42"},
        {"role": "assistant", "content": "Hello."},
        {"role": "user", "content": "bye"},
        {"role": "assistant", "content": "Wrong.", "weight": 0},
    ]
    path = lines_file(tmp_path / "a.jsonl", [json.dumps({"messages": turns, "tone": "warm"})])
    corpus = read_corpus(path, attributes="tone")
    assert corpus.texts == {"source": ["hi"], "target": ["Hello."]}
    assert corpus.attributes == {"tone": ["warm"]}


def test_markdown_and_subtitles_give_their_prose(tmp_path):
    prose = ["The boat was late.", "Nobody minded."]
    page = ["---", "title: A", "---", "# Boats", "The *boat* was", "[late](a.html).", ""]
    lines_file(tmp_path / "notes.md", [*page, "```", "x = 1", "```", "- Nobody minded."])
    cues = [f"{n}\n00:00:0{n},000 --> 00:00:0{n},900\n<i>{t}</i>\n" for n, t in enumerate(prose)]
    lines_file(tmp_path / "film.srt", cues)
    lines_file(tmp_path / "talk.vtt", ["WEBVTT\n", *(cue.replace(",", ".") for cue in cues)])
    with pytest.warns(PenblendWarning, match="--style none"):
        assert read_corpus(tmp_path).texts == dict.fromkeys(["film", "notes", "talk"], prose)
    assert read_corpus(tmp_path / "film.srt").texts == {"text": prose}


def test_citations_and_abbreviations_end_no_sentence():
    sentences = [
        "Brandt et al. [2011] measured the tides.",
        "Ref. [4] and Refs. [5, 6] agree with Eq. (3) and Figs. 1 and 2.",
        "It is approx. 5 km, as vol. 2, ch. 5 says.",
        "We met Dr.\xa0P.\xa0K. Lee and Ng et\xa0al.\xa0(2011) there.",
        "This was shown by Lee et al.",
        "The rest is new. [7]",
        "Nobody came.",
        "5 people left.",
    ]
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences


NOT_PROSE = {
    "xml": "<item id='{n}'>\n  <title>{text}</title>\n</item>",
    "json": '{{"id": {n}, "body": "{text}"}}',
    "yaml": "- id: {n}\n  body: {text}",
    "python": "def show_{n}(page):\n    # {text}\n    page.add(title, {n})\n    return page",
    "log": "[2024-01-01 10:00:{n:02}] INFO: {text}",
    "calendar": "BEGIN:VEVENT\nSUMMARY:{text}\nEND:VEVENT",
    "gettext": '#: page.py:{n}\nmsgid "{text}"\nmsgstr ""',
    "subtitles": "Dialogue: 0,0:00:{n:02}.00,0:00:59.00,Default,,0,0,0,,{text}",
    "table": "{n},{text},positive",
    "numbers": "{n} 0.25 1.75",
}
PROSE = {
    "verse": "{text}\nand nothing stays our own;",
    "play": "HAMLET: {text}\n[Exit]",
    "scripture": "1:{n} {text}",
    "diary": "12/03/24 09:00\n{text} {text}",
    "posts": "@bo {text} #boats <3 https://example.com/a",
    "chinese": "汤很凉,面包很好吃。",
}


def filled(path, form):
    return lines_file(path, [form.format(n=n, text=text) for n, (text, _) in enumerate(ROWS[:24])])


@pytest.mark.parametrize("form", NOT_PROSE.values(), ids=NOT_PROSE)
def test_markup_code_and_records_are_refused_or_skipped(tmp_path, form):
    path = filled(tmp_path / "a.txt", form)
    with pytest.raises(PenblendError, match="a.txt is mostly markup, code or records, such as"):
        read_corpus(path)
    assert len(read_corpus(path, layout=Layout(lines="single"))) >= 24
    filled(tmp_path / "b.txt", "{text}")
    corpus = read_corpus(tmp_path)
    assert corpus.styles == ["b"]
    assert ["mostly markup" in reason for reason in corpus.skipped] == [True]


@pytest.mark.parametrize("form", PROSE.values(), ids=PROSE)
def test_prose_with_signs_in_it_is_not_taken_for_markup(tmp_path, form):
    assert len(read_corpus(filled(tmp_path / "a.txt", form))) >= 24


def test_nested_records_and_known_suffixes_are_refused(tmp_path):
    posts = [{"author": {"name": "Bo"}, "content": text} for text, _ in ROWS]
    path = lines_file(tmp_path / "a.json", [json.dumps({"title": "Our chat", "messages": posts})])
    for layout in Layout(), Layout(text="messages"):
        with pytest.raises(PenblendError, match="mostly records.*'messages' holds lists"):
            read_corpus(path, layout=layout)
    with pytest.raises(PenblendError, match="mostly markup"):
        read_corpus(filled(tmp_path / "a.rst", "{text}"))


def test_the_limit_on_columns(tmp_path):
    names = [f"c{n}" for n in range(16_385)]
    tables = {
        "a.csv": [",".join(names)] * 2,
        "a.tsv": ["Survey"] * 9 + ["\t".join(names)] * 12,
        "a.jsonl": [json.dumps(dict.fromkeys(names, 1))],
    }
    for name, lines in tables.items():
        with pytest.raises(PenblendError, match="16,385 columns, and the limit is 16,384"):
            read_corpus(lines_file(tmp_path / name, lines))
    rows = [(*row, *[""] * 16_382) for row in [("text", "style"), *ROWS[:3]]]
    assert read_corpus(write_csv(tmp_path / "b.csv", rows, None)).rows() == ROWS[:3]


def test_numbers_stay_numbers_and_formulas_stay_text():
    for cell in "-1e-05", "+2.5E+10", "-.5", " -3", "-1 234.5", "-$5", "-5 %", "-inf", "-":
        assert table_line(["a"], [cell], ".tsv") == cell
    for cell in "=1", "-1+2", "-1-2", "-e1", "-1e5+A1", "+SUM(A1)", "@A1", "-$A$1", "'-1":
        assert table_line(["a"], [cell], ".tsv") == f"'{cell}"
