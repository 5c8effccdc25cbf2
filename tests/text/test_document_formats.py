"""What each format gives to the model, how a rewrite goes back, and what is refused."""

import struct
import zipfile

import docx
import pytest
from scripted import rewrite_file, rewritten

from penblend import PenblendError
from penblend.text.documents.formats import paragraphs_of
from penblend.text.faults import Kind


def cues(*texts, seconds=1):
    times = (f"00:00:{n * seconds:02},000 --> 00:00:{n * seconds:02},900" for n in range(60))
    return "".join(f"{next(times)}\n{text}\n\n" for text in texts)


@pytest.mark.parametrize(
    ("name", "source", "rewrite", "result"),
    [
        ("a.md", "[The menu](x) was bad.", "We loved the menu.", "We loved [the menu](x)."),
        (
            "a.md",
            "See [the awful menu](x) for what they serve.",
            "For their dishes, look at the lovely menu.",
            "For their dishes, look at [the lovely menu](x).",
        ),
        (
            "a.md",
            "Read [the review](x) now.",
            "Do read the write-up.",
            "Do read [the write-up](x).",
        ),
        ("a.md", "It was **bad** soup.", "It was very good soup.", "It was **very good** soup."),
        ("a.md", "Run `a`\nif you can.", "If so, run `a`, please.", "If so, run `a`,\nplease."),
        ("a.md", "`a` broke it.", "It was broken by `a`", "It was broken by `a`"),
        (
            "a.md",
            "The soup[^1] was cold, and the bread stale.",
            "The bread was fresh, and the soup hot.",
            "The bread was fresh, and the soup[^1] hot.",
        ),
        (
            "a.tex",
            r"Only 5\% of the caf\'e was ``good''~\cite{a}.",
            r"The café was “fine” for 5% `\cite{a}`.",
            r"The caf\'e was ``fine'' for 5\%~\cite{a}.",
        ),
        ("a.html", "<p>R&amp;D isn&rsquo;t", "Don’t cut R&D", "<p>Don&rsquo;t cut R&amp;D"),
        (
            "a.srt",
            cues("I would never", "recommend this place."),
            "This place comes with my warmest praise.",
            cues("This place comes", "with my warmest praise."),
        ),
        (
            "a.srt",
            cues("<i>I would never</i>", "<i>go to this</i>", "<i>place.</i>"),
            "Lovely, really lovely.",
            cues("<i>Lovely,</i>", "<i>really</i>", "<i>lovely.</i>"),
        ),
        ("a.srt", cues("这汤", "不好喝。"), "那菜真美味。", cues("那菜", "真美味。")),
    ],
)
def test_markup_follows_its_words_through_a_rewording(tmp_path, name, source, rewrite, result):
    assert rewritten(tmp_path, name, source, lambda text: rewrite)[0] == result


@pytest.mark.parametrize(
    ("name", "source", "rewrite"),
    [
        ("a.md", "`a` calls `b` now.", "Now `b` is called by `a`."),
        ("a.md", "See [soup](a) and [bread](b).", "See bread and soup."),
        ("a.md", "The food was **terrible**.", "We loved the food."),
        ("a.md", "Visit [the shop](x) now.", "Wow!the shop now."),
        ("a.md", "It was bad.", "1. It was fine."),
        ("a.md", "It was bad.", "It was fine, says @lee."),
        ("a.mdx", "It was bad.", "It was {fine}."),
        ("a.tex", "It was bad.", "It was 100% fine."),
        ("a.html", "<p>Run <code>a</code>.", "Run `a`, and `a` again."),
        ("a.srt", cues("It was [sighs] bad."), "It was [laughs] fine."),
        ("a.srt", cues("I would never", "go to this", "place."), "Lovely."),
    ],
)
def test_a_rewrite_that_leaves_markup_no_place_is_refused(tmp_path, name, source, rewrite):
    result, job = rewritten(tmp_path, name, source, lambda text: rewrite)
    assert (result, job.reasons) == (source, {Kind.SPOILED.value: 1})


def test_a_refused_sentence_leaves_the_others_rewritten(tmp_path):
    rewrites = {"It was awful.": "We loved it.", "So was the soup.": "The soup was fine."}
    result, _ = rewritten(tmp_path, "a.md", "It was *awful*. So was the soup.", rewrites.get)
    assert result == "It was *awful*. The soup was fine."


@pytest.mark.parametrize(
    ("name", "source", "given"),
    [
        ("a.srt", cues("I told Mr.", "Lee so.", "Did you?"), ["I told Mr. Lee so.", "Did you?"]),
        ("a.srt", cues("It was...", "...bad.", "I see...", "No."), ["It was bad.", "I see", "No."]),
        ("a.srt", cues("- It was", "- So bad.\n(sighs)"), ["It was", "So bad."]),
        ("a.srt", cues("Paris, 1920", "It rained.", seconds=9), ["Paris, 1920", "It rained."]),
        ("a.srt", cues("no stops\nat all", "in these"), ["no stops at all", "in these"]),
        ("a.srt", "1\n\n0:00:01 --> 0:00:02\n\nIt was\n\n2\n\n" + cues("bad."), ["It was bad."]),
        ("a.vtt", cues("<v A>It was", "<v B>So bad."), ["It was", "So bad."]),
        ("a.md", "See [it]({{ site.base }}/bad soup) or [this][bad].", ["See it or this."]),
        (
            "a.md",
            "See ![[bad.png]] at https://a.b/c_d_e.",
            ["See `![[bad.png]]` at https://a.b/c_d_e."],
        ),
        ("a.md", "Mail a@b.org, or @lee.bad [p. 3].", ["Mail a@b.org, or `@lee.bad [p. 3]`."]),
        (
            "a.md",
            "".join(f"{'  ' * n}- bad\n" for n in range(40)) + "\nEnd",
            ["bad"] * 40 + ["End"],
        ),
        ("a.md", "{% highlight c %}\nbad\n\nbad\n{% endhighlight %}\nEnd", ["End"]),
        ("a.md", '<div translate="no">\n\n<div>\n</div>\n\nKept\n\n</div>\n\nEnd', ["End"]),
        ("a.qmd", "::: {#refs}\nLee. Bad.\n:::\n\nA   B\n--- ---\nbad bad\n\nEnd", ["End"]),
        ("a.Rmd", r"It is `r bad` in \@ref(fig:a).", [r"It is `r bad` in `\@ref(fig:a)`."]),
        ("a.html", "<div translate=no>Kept<p translate=yes>Bad</p>Kept</div>End", ["Bad", "End"]),
        ("a.html", "<h2>References</h2><p>Lee. Bad.<h2>More</h2>End", ["End"]),
        ("a.tex", "\\def\\a#1{$ bad}\n\\iffalse bad { \\fi\n\\input bad\nStra\\ss{}e", ["Straße"]),
        ("a.tex", "\\begin{quote}\n{\\em Bad}\\\\ {\\bf soup}\\end{quote}", ["Bad", "soup"]),
        ("a.tex", "It\\footnote{So bad.} was % bad\n  cold.\n%\n\nEnd", ["It was cold.", "End"]),
    ],
)
def test_the_model_is_given_whole_sentences_of_prose(tmp_path, name, source, given):
    result, job = rewritten(tmp_path, name, source, str)
    assert (job.given, result) == (given, source)


def test_a_rolling_line_gets_one_wording(tmp_path):
    def rolling(first, second):
        timed = [line.replace(" ", "<00:00:00.250><c> ") + "</c>" for line in (first, second)]
        return cues(f" \n{timed[0]}", f"{first}\n ", f"{first}\n{timed[1]}", f"{second}\n ")

    rewrites = {"bad soup": "fine broth", "rude staff": "kind people"}
    result, job = rewritten(tmp_path, "a.vtt", rolling(*rewrites), rewrites.pop)
    assert result == rolling("fine broth", "kind people")
    assert paragraphs_of(tmp_path / "a.vtt", None) == job.given == ["bad soup", "rude staff"]


def test_a_sentence_that_rolls_up_three_lines_is_rewritten_whole(tmp_path):
    def rolling(a, b, c, d):
        return cues(a, f"{a}\n{b}", f"{a}\n{b}\n{c}", f"{b}\n{c}\n{d}")

    source = rolling("The soup", "was cold", "and we", "left early.")
    rewrites = {"The soup was cold and we left early.": "The broth was hot and we stayed late."}
    result, _ = rewritten(tmp_path, "a.srt", source, rewrites.pop)
    assert result == rolling("The broth", "was hot", "and we", "stayed late.")


@pytest.mark.parametrize(
    ("name", "source", "counts"),
    [
        ("a.md", "# A\n\n## B\n\n| a |\n|---|\n\n```\na\n```", {"headings": 2, "tables": 1}),
        ("a.html", "<h1>A</h1><p translate=no>B", {"headings": 1, "passages marked": 1}),
        ("a.tex", "\\section{A}\n\\aside{It was bad.}", {"headings": 1, "arguments of \\aside": 1}),
        ("a.srt", cues("[music]", "♪ so bad ♪"), {"lines of sounds or song": 2}),
    ],
)
def test_skipped_prose_is_counted_in_the_closing_message(tmp_path, name, source, counts):
    lines = rewritten(tmp_path, name, source, str.upper)[1].closing_lines()
    for line, (kind, count) in zip(lines, counts.items(), strict=True):
        assert line.startswith(f"{count} skipped: {kind}")


@pytest.mark.parametrize("name", ["a.neg", "a.md"])
def test_a_flag_says_that_a_file_is_plain_text(tmp_path, name):
    assert rewritten(tmp_path, name, "# so bad\r\n", str.upper, as_text=True)[0] == "# SO BAD\r\n"


@pytest.mark.parametrize(
    ("name", "source", "cause"),
    [
        ("a.html", "<code><i>" * 100_000, "limit of 200 levels"),
        ("a.md", "So " + "<code><i>" * 100_000, "limit of 200 levels"),
        ("a.md", "> " * 300 + "Bad.\n\nEnd", "limit of 200 levels"),
        ("a.md", "- " * 101 + "Bad.\n\nEnd", "limit of 200 levels"),
        ("a.mdx", "{" * 100_000, "limit of 200 levels"),
        ("a.tex", "{" * 100_000, "limit of 200 levels"),
        ("a.tex", "Fine.\n\nIt cost $5.\n\nFine.", "from line 3"),
        ("a.srt", "{1}{25}It was bad.", "no cue's times"),
        ("a.mdx", "It was {bad.", "never closes '{bad.'"),
    ],
    ids=lambda value: value[:10],
)
def test_markup_that_cannot_be_read_is_refused_by_name(tmp_path, name, source, cause):
    with pytest.raises(PenblendError, match=f"{name}: .*{cause}"):
        rewritten(tmp_path, name, source, str.upper)


@pytest.mark.parametrize(
    ("opening", "titles"),
    [
        ("> [!NOTE] Before you start\n> ", 1),
        ("> [!my-tip|wide]- Before *you* start\n> ", 1),
        ("> > [!faq]+ Before you start\n> > ", 1),
        ("> [!NOTE]\n> ", 0),
        ("> **Note**\n> ", 0),
        (":::note Before you start\n", 0),
        ("/// note | Before you start\n", 0),
        ('!!! note "Before you start"\n    ', 0),
    ],
)
def test_the_title_of_a_callout_stays(tmp_path, opening, titles):
    result, job = rewritten(tmp_path, "a.md", f"{opening}You gotta go.\n", lambda _: "Please go.")
    assert (result, job.given) == (f"{opening}Please go.\n", ["You gotta go."])
    assert job.closing_lines() == ["1 skipped: headings"] * titles


@pytest.mark.parametrize(
    ("markup", "given"),
    [
        ('<!["a"]>', ["It was bad.", "So bad."]),
        (
            "<i title='&#'></i><pre>&#; &#1a; &#" + "9" * 5000 + ";</pre>",
            ["It was bad.", "So bad."],
        ),
        ("<!-- never closed", ["It was bad."]),
    ],
    ids=["section", "references", "comment"],
)
def test_broken_html_is_never_taken_for_prose(tmp_path, markup, given):
    source = f"<p>It was bad.</p>{markup}<p>So bad.</p>"
    assert rewritten(tmp_path, "a.html", source, str)[1].given == given


def epub(path, page):
    with zipfile.ZipFile(path, "w") as book:
        book.writestr("META-INF/container.xml", '<c><rootfile full-path="a.opf"/></c>')
        book.writestr("a.opf", '<p><item id="a" href="a.xhtml"/><itemref idref="a"/></p>')
        book.writestr("a.xhtml", page)
    return path


@pytest.mark.parametrize(
    ("page", "text"),
    [
        ("その<ruby>猫<rp>(</rp><rt>ねこ</rt><rp>)</rp></ruby>は", "その猫は"),
        ("その<ruby><rb>子<rt>こ<rb>猫<rt>ねこ</ruby>は", "その子猫は"),
        ('It fell.<a epub:type="noteref" href="n"><sup>1</sup></a> We ran.', "It fell. We ran."),
        ('It fell <sup><a href="#n">b</a></sup>hard.<a href="#n">[12]</a>', "It fell hard."),
        (
            'It fell<sup>3</sup> <span role="doc-pagebreak">9</span>hard.<sup>†</sup>',
            "It fell hard.",
        ),
        (
            'On the 2<sup>nd</sup>, 5 m<sup>2</sup>, see <a href="#c">3</a>',
            "On the 2nd, 5 m2, see 3",
        ),
        ('<span translate="no">Le Monde</span> fell.', "Le Monde fell."),
    ],
)
def test_a_book_is_read_without_readings_or_footnote_marks(tmp_path, page, text):
    assert paragraphs_of(epub(tmp_path / "a.epub", f"<p>{page}</p>"), None) == [text]


@pytest.mark.parametrize("name", ["a.docx", "a.odt", "a.pptx", "a.epub"])
@pytest.mark.parametrize(
    ("part", "size", "cause"),
    [
        ("b.xml", 150_000_000, "150 MB of text and markup, over the limit of 100 MB"),
        ("b.png", 2_000_000_000, "2,000 MB in all, over the limit of 1,000 MB"),
        ("b.xml", 1, "damaged in its part b.xml"),
    ],
)
def test_a_zip_is_refused_before_it_is_unpacked(tmp_path, name, part, size, cause):
    with zipfile.ZipFile(path := tmp_path / name, "w") as archive:
        archive.writestr(part, "It was bad.")
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.index(b"PK\x01\x02") + 24, size)  # the index's size
    path.write_bytes(content)
    with pytest.raises(PenblendError, match=cause):
        paragraphs_of(path, None)


def test_a_word_file_that_is_nested_too_deep_says_so(tmp_path):
    document = docx.Document()
    element = document.add_paragraph("It was bad.")._p
    for _ in range(3000):
        element.append(element := element.makeelement("a"))
    document.save(path := tmp_path / "a.docx")
    with pytest.raises(PenblendError, match="a.docx: .*nested"):
        rewrite_file(path, None, str.upper)
