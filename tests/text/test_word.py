"""A Word document keeps all but its prose, and `--diff` writes tracked changes."""

import zipfile
from random import Random

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from lxml import etree
from scripted import rewrite_file, thorough
from zipped import word, zipped

from penblend.text.documents.formats import paragraphs_of


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def sign(kind):
    return f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>'


def style(name):
    return f'<w:pPr><w:pStyle w:val="{name}"/></w:pPr>'


def link(text):
    return f'<w:hyperlink w:anchor="a">{run(text)}</w:hyperlink>'


OPEN = f"{sign('begin')}<w:r><w:instrText>QUOTE a</w:instrText></w:r>{sign('separate')}"
COURIER = '<w:rFonts w:ascii="Courier New"/>'
THEIRS = 'w:author="Ana" w:date="2024-01-01T00:00:00Z"'
PROSE = [
    run("The so") + run("up was ", '<w:lang w:val="en-GB"/>') + run("awful", "<w:b/>") + run("."),
    link("The menu") + run(" was awful. We waited a long time for it."),
    OPEN + run("KEPT 1") + sign("end") + run(" shows the awful soup and the stale bread."),
    run("We ran ") + run("KEPT code", COURIER) + run(" on the poor thing."),
    "<w:r><w:t>The room was poor</w:t><w:tab/><w:t>and very cold.</w:t></w:r>",
    run("It was a ")
    + f'<w:ins w:id="1" {THEIRS}>{run("truly very awful")}</w:ins>'
    + f'<w:del w:id="2" {THEIRS}><w:r><w:delText>KEPT bad</w:delText></w:r></w:del>'
    + run(" night out."),
    "<w:r><w:t>It is a well</w:t><w:noBreakHyphen/><w:t>known bad place.</w:t></w:r>",
    run("We ate at ") + run("KEPT bistro", "<w:noProof/>") + run("KEPT", "<w:vanish/>") + run("."),
]
FIXED = [
    [style("Heading1") + run("KEPT heading")],
    [style("SourceCode") + run("KEPT if bad")],
    [run("KEPT else bad", COURIER)],
    [style("Bibliography") + run("KEPT Lee. Bad soup.")],
    [OPEN + run("KEPT Al. Bad."), run("KEPT Bo. Worse."), run("KEPT Cy. Worst.") + sign("end")],
]


def saved(path, paragraphs):
    document = docx.Document()
    for content in paragraphs:
        document.element.body.insert(-1, parse_xml(f"<w:p {nsdecls('w')}>{content}</w:p>"))
    document.save(path)
    return path


def drawn(path, seed):
    blocks = Random(seed).sample(blocks := [*([p] for p in PROSE), *FIXED], len(blocks))
    return saved(path, [paragraph for block in blocks for paragraph in block])


def contents(path, dropped=None):
    """List each character or mark, with its formatting and the elements that it is in.

    Our tracked changes of the `dropped` kind are left out, and the others are taken.
    """
    root = etree.fromstring(zipfile.ZipFile(path).read("word/document.xml"))
    found = []
    for node in root.xpath("//*[local-name()='r']/*[local-name()!='rPr'] | //*[local-name()='p']"):
        around = [(e.tag, e.get(qn("w:author"))) for e in node.iterancestors()]
        if dropped and (qn(f"w:{dropped}"), "penblend") in around:
            continue
        properties = [(e.tag, e.values()) for e in node.getparent().iterfind(f"{qn('w:rPr')}/*")]
        where = [tag for tag, author in around if author != "penblend"]
        text = {qn("w:noBreakHyphen"): "\u2011"}.get(node.tag, node.text)
        found += [
            (item, properties, where) for item in text or [node.tag] * (node.tag[-2:] != "}t")
        ]
    return found


def text_of(path, keep=lambda properties, where: True):
    return "".join(item for item, *form in contents(path) if len(item) == 1 and keep(*form))


@pytest.mark.parametrize("seed", range(8))
def test_only_the_prose_changes_and_each_change_can_be_rejected(tmp_path, seed):
    source, plain, tracked = drawn(tmp_path / "a.docx", seed), *map(tmp_path.joinpath, "bc")
    rewrite_file(source, plain := plain.with_suffix(".docx"), thorough(seed))
    rewrite_file(source, tracked := tracked.with_suffix(".docx"), thorough(seed), diff=True)

    assert text_of(plain) != text_of(source)
    for kept in ["KEPT 1", "KEPT code", "KEPT bistro", "KEPT if bad", "KEPT Bo. Worse."]:
        assert kept in text_of(plain)
    assert text_of(plain).count("KEPT") == text_of(source).count("KEPT")
    old, new = ([c for c in contents(path) if len(c[0]) > 1] for path in (source, plain))
    assert old == new
    old, new = map(zipfile.ZipFile, (source, plain))
    assert [n for n in old.namelist() if old.read(n) != new.read(n)] == ["word/document.xml"]

    assert contents(tracked, dropped="ins") == contents(source)
    assert [c[:2] for c in contents(tracked, dropped="del")] == [c[:2] for c in contents(plain)]
    root = docx.Document(tracked).element
    assert not root.xpath("//w:ins//w:ins | //w:del//w:t | //w:delText[not(ancestor::w:del)]")
    assert len(ids := root.xpath("//@w:id")) == len(set(ids))


def test_the_model_sees_prose_and_the_rest_is_counted(tmp_path):
    paragraphs = [PROSE[3], *sum(FIXED, []), run("References"), run("Lee, A. Bad soup.")]
    job = rewrite_file(source := saved(tmp_path / "a.docx", paragraphs), None, str.upper)
    assert job.given == ["We ran `KEPT code` on the poor thing."]
    assert paragraphs_of(source, None) == ["We ran KEPT code on the poor thing."]
    assert sorted(job.closing_lines()) == [
        "1 unchanged: the rewrite would break the document's markup or encoding (paragraph 1)",
        "2 skipped: entries of a bibliography",
        "2 skipped: headings",
        "2 skipped: paragraphs of code",
        "3 skipped: fields, such as the entries of a bibliography",
    ]


def test_new_words_go_outside_a_link_or_a_field(tmp_path):
    rewrites = {
        "The menu was awful.": "We loved the menu.",
        "`KEPT 1` shows the awful soup and the stale bread.": "The soup is in `KEPT 1`.",
    }
    source, output = saved(tmp_path / "a.docx", PROSE[1:3]), tmp_path / "b.docx"
    rewrite_file(source, output, lambda text: rewrites.get(text, text))
    assert paragraphs_of(output, None) == [
        "We loved the menu. We waited a long time for it.",
        "The soup is in KEPT 1.",
    ]
    assert text_of(output, lambda _, where: qn("w:hyperlink") in where) == "the menu"


def test_a_manuscript_that_is_all_in_courier_is_prose(tmp_path):
    source = saved(tmp_path / "a.docx", [run("The soup was awful.", COURIER)])
    assert paragraphs_of(source, None) == ["The soup was awful."]


def text_box(drawing, fallback):
    def content(paragraphs):
        return f"<w:txbxContent>{''.join(f'<w:p>{p}</w:p>' for p in paragraphs)}</w:txbxContent>"

    namespace = "http://schemas.openxmlformats.org/markup-compatibility/2006"
    return (
        f'<w:r><mc:AlternateContent xmlns:mc="{namespace}">'
        f'<mc:Choice Requires="wps"><w:drawing>{content(drawing)}</w:drawing></mc:Choice>'
        f"<mc:Fallback><w:pict>{content(fallback)}</w:pict></mc:Fallback>"
        "</mc:AlternateContent></w:r>"
    )


@pytest.mark.parametrize("diff", [False, True])
def test_a_text_box_is_read_once_and_both_of_its_forms_are_rewritten(tmp_path, diff):
    inside = [*FIXED[0], PROSE[0], PROSE[0]]
    source = saved(tmp_path / "a.docx", [text_box(inside, inside) + run("It was awful.")])
    assert paragraphs_of(source, None) == ["It was awful.", *["The soup was awful."] * 2]
    words, output = iter(["good", "fine", "nice"]), tmp_path / "b.docx"
    job = rewrite_file(source, output, lambda text: text.replace("awful", next(words)), diff=diff)
    assert list(job.closing_lines()) == ["1 skipped: headings"]
    root = docx.Document(output).element
    texts = ["".join(t.text for t in box.iter(qn("w:t"))) for box in root.xpath("//w:txbxContent")]
    assert texts == ["KEPT headingThe soup was fine.The soup was nice."] * 2
    assert len(ids := root.xpath("//@w:id")) == len(set(ids))


def test_words_that_only_one_form_of_a_text_box_has_are_not_lost(tmp_path):
    source = saved(tmp_path / "a.docx", [text_box([run("A.")], [run("A."), run("B.")])])
    assert paragraphs_of(source, None) == ["", "A.", "B."]


def reworded(folder, content, rewrite, diff):
    """Return the body of a document of one paragraph, after its rewrite."""
    source = zipped(folder / "a.docx", word(f"<w:p>{content}</w:p>"))
    rewrite_file(source, output := folder / "b.docx", lambda text: rewrite, diff=diff)
    return docx.Document(output).element.body


def words(body, path):
    return "".join(body.xpath(f"{path}/text()"))


@pytest.mark.parametrize("diff", [False, True])
@pytest.mark.parametrize("tags", [["ins"], ["moveTo"], ["ins", "moveTo"]])
def test_our_words_are_never_another_authors(tmp_path, tags, diff):
    theirs = run("kind of a real mess")
    for number, tag in enumerate(reversed(tags)):
        theirs = f'<w:{tag} w:id="{number}" {THEIRS}>{theirs}</w:{tag}>'
    body = reworded(tmp_path, run("It is ") + theirs + run("."), "It is quite a bad mess.", diff)
    assert words(body, ".//w:t") == "It is quite a bad mess."
    assert words(body, ".//*[@w:author='Ana']//w:t").split() == ["a", "mess"]
    assert not body.xpath(".//*[@w:author='Ana'][not(.//w:r)]")


@pytest.mark.parametrize("diff", [False, True])
@pytest.mark.parametrize("name", ["bookmark", "commentRange", "perm"])
@pytest.mark.parametrize(
    ("texts", "rewrite", "held"),
    [
        (["We ", "gotta", " fix it."], "We must repair it.", "must"),
        (["It was ", "way", " over the top."], "It was excessive.", "excessive"),
        (["", "The roof", " leaks."], "Sadly, the roof leaks.", "the roof"),
    ],
)
def test_a_range_holds_the_words_that_replace_its_own(tmp_path, name, texts, rewrite, held, diff):
    before, inside, after = map(run, texts)
    content = f'{before}<w:{name}Start w:id="1"/>{inside}<w:{name}End w:id="1"/>{after}'
    body = reworded(tmp_path, content, rewrite, diff)
    assert words(body, ".//w:t") == rewrite
    assert words(body, f".//w:t[preceding::w:{name}Start][following::w:{name}End]") == held


def test_an_empty_bookmark_holds_no_words_apart(tmp_path):
    mark = '<w:bookmarkStart w:id="1" w:name="_GoBack"/><w:bookmarkEnd w:id="1"/>'
    body = reworded(tmp_path, run("It was bad") + mark + run(" and cold."), "Fine.", False)
    assert words(body, ".//w:t") == "Fine."


def control(properties, content):
    return f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


@pytest.mark.parametrize("lock", ["sdtContentLocked", "contentLocked"])
def test_a_content_control_that_is_locked_stays_and_is_counted(tmp_path, lock):
    locked, free = (f'<w:lock w:val="{value}"/>' for value in (lock, "sdtLocked"))
    body = control(locked, f"<w:p>{run('Keep it.')}</w:p>")
    body += control(free, f"<w:p>{run('It was bad.')}</w:p>")
    for properties in locked, "<w:dropDownList/>":
        body += f"<w:p>{run('It is ')}{control(properties, run('fixed'))}</w:p>"
    job = rewrite_file(zipped(tmp_path / "a.docx", word(body)), None, lambda text: f"{text}!")
    assert job.given == ["It was bad.", "It is `fixed`", "It is `fixed`"]
    assert job.closing_lines() == ["1 skipped: passages that are locked against editing"]


@pytest.mark.parametrize(
    ("source", "rewrite", "bold"),
    [
        ("It was *really bad* so we left.", "It was terrible. Therefore, we left.", "terrible"),
        ("It was *really bad*.", "It was very poor. We apologise.", "very poor"),
        ("It was *pretty bad* tbh", "It was disappointing, to be honest.", "disappointing"),
        (
            "It broke and *no one at all* came.",
            "It failed badly. Absolutely nobody came.",
            "Absolutely nobody",
        ),
        ("It was *cold bland* soup.", "It was cold, bland broth.", "cold, bland"),
        ("Ask *the boss* now.", "Ask Mr. Lee now.", "Mr. Lee"),
    ],
)
def test_bold_does_not_spread_into_another_sentence_or_clause(tmp_path, source, rewrite, bold):
    content = "".join(map(run, source.split("*"), ["", "<w:b/>", ""]))
    body = reworded(tmp_path, content, rewrite, False)
    assert (words(body, ".//w:t"), words(body, ".//w:r[w:rPr/w:b]/w:t")) == (rewrite, bold)
