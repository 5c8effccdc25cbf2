"""ODT, PPTX and EPUB files keep every byte outside their prose."""

import re
import zipfile
from collections import Counter
from random import Random

import pytest
from lxml import etree
from scripted import rewrite_file, thorough
from zipped import epub, odt, parts_of, pptx, shape, zipped
from zipped_samples import SAMPLES, fixed, odt_p, slide_p, slide_run, span

from penblend import PenblendError
from penblend.text.documents.formats import ZIPPED_KINDS, paragraphs_of

SPLICED = [".odt", ".pptx", ".epub"]
# New words, in any formatting of their own
WORDS = r"(?:[^<]|<text:s/>|<!\[CDATA\[roof]]>)*"
NEW_RUN = r"(?:<a:r><a:rPr[^>]*></a:rPr><a:t>[^<]*</a:t></a:r>)*"


def sample(folder, suffix, blocks=None):
    make, own, _ = SAMPLES[suffix]
    return zipped(folder / f"a{suffix}", make(fixed("".join(blocks or own))))


def result_of(source, rewrites, **options):
    """Return the rewritten file's main part."""
    output = source.with_stem("b")
    rewrite_file(source, output, lambda text: rewrites.get(text, text), **options)
    return parts_of(output)[SAMPLES[source.suffix][2]].decode()


def index_of(path):
    return [(m.filename, m.date_time, m.compress_type) for m in zipfile.ZipFile(path).infolist()]


@pytest.mark.parametrize("suffix", SPLICED)
@pytest.mark.parametrize("seed", range(5))
def test_every_byte_outside_the_prose_is_kept(tmp_path, suffix, seed):
    make, blocks, part = SAMPLES[suffix]
    marked = make("".join(Random(seed).sample(blocks, len(blocks))))
    source = zipped(tmp_path / f"a{suffix}", marked | {part: fixed(marked[part])})
    rewrite_file(source, output := source.with_stem("b"), thorough(seed))
    old, new = parts_of(source), parts_of(output)
    assert [name for name in old if old[name] != new[name]] == [part]
    assert index_of(output) == index_of(source)
    markup = re.split("«.*?»", marked[part], flags=re.DOTALL)
    pattern = (WORDS + NEW_RUN * (suffix == ".pptx")).join(map(re.escape, markup))
    assert re.fullmatch(pattern, new[part].decode())
    root = etree.fromstring(new[part])
    assert suffix != ".pptx" or not root.xpath("//*[local-name()!='t']/text()")


@pytest.mark.parametrize(
    ("suffix", "given", "skipped"),
    [
        (
            ".odt",
            "The café soup was awful.|The menu didn't help us & Al much.|"
            "We ran `KEPT code` on the poor thing.|The room was poor and very cold for us all.|"
            "It was awful.|We left it there.|We gotta fix the roof by `KEPT day`.|"
            "It is bad, says `KEPT Lee`.|The bread was stale.|The view was so poor.|"
            "The staff were rude.|The box was very dull.",
            "footnotes|headings|paragraphs of code|passages that are locked against editing",
        ),
        (
            ".pptx",
            "The café soup was awful|The menu didn't help us & Al much.|"
            "We ran `KEPT code` on slide `KEPT 3`|The room was poor and very cold for us.|"
            "The view was poor.",
            "charts|headings|headers and footers",
        ),
        (
            ".epub",
            "The café was awful and it didn’t suit us.|The menu was awful & long.|"
            "We left it there.|We ran `KEPT code` on it.|It fell.|The bread was stale.",
            "headings|entries of a table of contents|entries of a table of contents",
        ),
    ],
    ids=SPLICED,
)
def test_the_model_sees_the_prose_and_the_rest_is_counted(tmp_path, suffix, given, skipped):
    source = sample(tmp_path, suffix)
    assert rewrite_file(source, None, str).given == given.split("|")
    assert Counter(ZIPPED_KINDS[suffix](source).skipped) == Counter(skipped.split("|"))


@pytest.mark.parametrize(
    ("suffix", "block", "wanted"),
    [
        (
            ".odt",
            2,
            '<text:p>We loved <text:a xlink:href="mailto:a">the menu</text:a> &lt;3</text:p>',
        ),
        (".epub", 2, '<p>We loved <a href="b">the menu</a> &lt;3<br/>'),
        (".pptx", 2, "<a:pPr lvl='1' />" + fixed(slide_run("We loved ")) + "<a:r>"),
    ],
)
def test_new_words_are_escaped_and_go_outside_a_link(tmp_path, suffix, block, wanted):
    sources = ["The menu didn't help us & Al much.", "The menu was awful & long."]
    source = sample(tmp_path, suffix, [SAMPLES[suffix][1][block]])
    assert wanted in result_of(source, dict.fromkeys(sources, "We loved the menu <3"))


def test_new_words_follow_a_tab_in_a_slide(tmp_path):
    runs = slide_run("Lunch:\t"), slide_run("`x`", 'noProof="1"'), slide_run(" was awful today.")
    source = sample(tmp_path, ".pptx", [shape(slide_p(*runs))])
    part = result_of(source, {"Lunch: `x` was awful today.": "Lunch: we hated `x` today."})
    texts = etree.fromstring(part.encode()).itertext()
    assert re.fullmatch(r"Lunch:( we hated\t|\twe hated )`x` today\.", "".join(texts))


def test_slides_are_read_in_their_order_with_their_notes(tmp_path):
    last, first, notes = (shape(slide_p(slide_run(text))) for text in ("C.", "A.", "B."))
    parts = pptx(*map(fixed, (last, first, notes)))
    assert paragraphs_of(zipped(tmp_path / "a.pptx", parts), None) == ["A.", "B.", "C."]


def test_a_slide_of_references_stays(tmp_path):
    title, entry, prose = (fixed(slide_p(slide_run(t))) for t in ("References", "Lee.", "It is."))
    parts = pptx(shape(prose), shape(entry) + shape(title, "title"))
    assert paragraphs_of(zipped(tmp_path / "a.pptx", parts), None) == ["It is."]


def test_a_manuscript_that_is_all_in_courier_is_prose(tmp_path):
    source = sample(tmp_path, ".odt", [odt_p(span("It was awful.", "Courier"))])
    assert ">It was good.<" in result_of(source, {"It was awful.": "It was good."})


def test_hidden_words_and_a_tracked_insertion_stay_and_a_comment_keeps_its_words(tmp_path):
    theirs = '<text:change-start text:change-id="ct1"/>so<text:change-end text:change-id="ct1"/>'
    start = f'<office:annotation office:name="c">{odt_p("Why?")}</office:annotation>'
    end = '<office:annotation-end office:name="c"/>'
    content = odt_p(f"It was {theirs} {start}way{end} over the top.{span(' Shh.', 'Hidden')}")
    part = result_of(
        sample(tmp_path, ".odt", [content]), {"It was `so` way over the top.": "It was `so` dear."}
    )
    assert odt_p(f"It was {theirs} {start}dear{end}.{span(' Shh.', 'Hidden')}") in part


def resolved(part, accept):
    """Return the body of an .odt file's text, with our changes all accepted or all rejected."""
    listing, body = part.split("</text:tracked-changes>")
    removed = dict(re.findall(r'text:id="(\w+)"><text:deletion>.*?<text:p>(.*?)</text:p>', listing))
    body = re.sub(r'<text:change [^"]*"(\w+)"/>', lambda m: "" if accept else removed[m[1]], body)
    return re.sub(r"<text:change-start[^>]*>(.*?)<text:change-end[^>]*>", r"\1" * accept, body)


def words_of(markup):
    markup = re.sub(r"<!\[CDATA\[|]]>", "", markup.replace("<text:s/>", " "))
    return re.sub("<[^>]*>", "", markup).replace("&apos;", "'").strip()


@pytest.mark.parametrize(
    "listing", ["", "<text:tracked-changes />", "<text:tracked-changes></text:tracked-changes>"]
)
@pytest.mark.parametrize("seed", range(3))
def test_tracked_changes_in_an_odt_file_give_both_texts(tmp_path, listing, seed):
    source = sample(tmp_path, ".odt", [listing, *SAMPLES[".odt"][1]])
    rewrite_file(source, plain := source.with_stem("b"), thorough(seed))
    rewrite_file(source, tracked := source.with_stem("c"), thorough(seed), diff=True)
    old, new, both = (parts_of(path)["content.xml"].decode() for path in (source, plain, tracked))
    root = etree.fromstring(both.encode())
    assert len(root.findall(".//{*}tracked-changes")) == 1
    assert {creator.text for creator in root.iter("{*}creator")} == {"penblend"}
    assert words_of(resolved(both, accept=False)) == words_of(old) != words_of(new)
    assert words_of(resolved(both, accept=True)) == words_of(new)


@pytest.mark.parametrize("encoding", ["UTF-16", "ISO-8859-1"])
def test_a_part_keeps_the_encoding_that_it_declares(tmp_path, encoding):
    parts, part = epub("<p>The café was awful.</p>"), SAMPLES[".epub"][2]
    page = parts[part].replace("UTF-8", encoding)
    source = zipped(tmp_path / "a.epub", parts | {part: page.encode(encoding)})
    rewrite_file(source, output := source.with_stem("b"), lambda t: t.replace("awful", "“ok”"))
    assert parts_of(output)[part] == page.replace("awful", "“ok”").encode(
        encoding, "xmlcharrefreplace"
    )


ENTITIES = '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>'


@pytest.mark.parametrize(
    ("suffix", "parts", "cause"),
    [
        (".odt", odt("<text:p>"), "not a readable .odt"),
        (".odt", odt("") | {"content.xml": b"\x8f\x00"}, "password"),
        (".odt", odt("") | {"content.xml": ENTITIES}, "declares entities"),
        (".odt", epub(""), "not a readable .odt"),
        (".odt", odt("<a>" * 300 + "</a>" * 300), "nested over the limit"),
        (".pptx", pptx("<a>" * 300 + "</a>" * 300), "nested over the limit"),
        (".pptx", pptx("<p:sp>"), "not a readable .pptx"),
        (".pptx", odt(""), "not a readable .pptx"),
        (".epub", epub("<div>" * 300), "nested over the limit"),
        (".epub", epub("") | {"in/é b.xhtml": b"\x8f\xff"}, "DRM"),
        (".docx", odt(""), "not a readable .docx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_is_refused_by_name_and_nothing_is_written(tmp_path, suffix, parts, cause):
    source = zipped(tmp_path / f"a{suffix}", parts)
    with pytest.raises(PenblendError, match=f"a{suffix}.*{cause}"):
        rewrite_file(source, source.with_stem("b"), str.upper)
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize(
    ("suffix", "output", "cause"),
    [
        (".pptx", "b.pptx", "no tracked changes"),
        (".epub", "b.epub", "no tracked changes"),
        (".odt", "b.pptx", "Cannot write .pptx"),
    ],
)
def test_an_output_that_cannot_be_made_is_refused(tmp_path, suffix, output, cause):
    with pytest.raises(PenblendError, match=cause):
        rewrite_file(sample(tmp_path, suffix), tmp_path / output, str.upper, diff=True)
    assert not (tmp_path / output).exists()
