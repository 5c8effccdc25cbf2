"""A job that reads all prose changes headings and cells too, and any job learns the title."""

import re
from collections import Counter

import docx
import pytest
from markdown_it import MarkdownIt
from scripted import rewrite_file, rewritten, thorough
from zipped import epub, odt, parts_of, pptx, shape, word, zipped
from zipped_samples import fixed, odt_p, slide_p, slide_run, span, word_run


def word_p(style, *runs):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{"".join(runs)}</w:p>'


def slide_title(text):
    return shape(fixed(slide_p(slide_run(text))), "title")


def mended(text):
    return re.sub(r"(`[^`]*`)|teh", lambda match: match[1] or "the", text)


def spelled(marked, spelling="teh"):
    return marked.replace("THE", spelling)


# "THE" stands for a "teh" that is mended. Any other "teh" stays.
MARKDOWN = """\
#  On THE *soup*  {#teh-soup} ##

Of THE `teh` fish
and THE bread {-}
---

| Name of THE dish  |THE|  3 |
|:--|--:|---|
| THE a \\| b `teh \\| c` | THE | [THE menu](teh.md) | teh surplus |
|| <span translate="no">teh</span> THE<br>THE end

> - THE one | THE one
>   --|--
>   1 | THE two

---
teh: key
---

+-----+-----+
| teh | teh |
+-----+-----+

teh   teh
----  ----
teh   teh

## References

| teh | Lee |
|---|---|

## After THE list
"""
HTML = """\
<title>On THE soup</title>
<h1 id="teh">Of THE <em>fish</em> &amp; <code>teh</code><a href="#teh">¶</a></h1>
<table><caption>THE menu</caption><tr><th> THE dish </th><td>THE price</td></tr></table>
<h2 translate="no">teh name</h2><div class="notranslate"><h2>teh name</h2></div>
<nav role="doc-toc"><h2>teh contents</h2></nav><svg><title>teh shape</title></svg>
<h2>References</h2><p>teh book</p><h6>After THE list</h6><p>It ends.</p>
"""
LATEX = r"""\title{On THE \emph{soup}\thanks{teh fund}}
\begin{document}\maketitle
{\bf It starts.} \section*{Of THE $teh$ fish\label{teh}}\label{sec:teh} It goes on.
\subsection[teh]{THE {\em very {\bf long}} THE name}
See \citetitle{teh}.
\begin{frame}[t]{THE slide}It is shown.\end{frame}
\begin{frame}{\bf A bold slide}It is read once.\end{frame}
\begin{tabular}{ll} teh dish is here & teh \end{tabular}
\end{document}
"""
TEXTS = {".md": MARKDOWN, ".html": HTML, ".tex": LATEX}
_FIELD = f'<w:fldSimple w:instr="X">{word_run("teh")}</w:fldSimple>'
_LOCK = '<p:cNvSpPr><a:spLocks noTextEdit="1"/></p:cNvSpPr><p:nvPr>'
ZIPPED = {
    ".docx": (
        word,
        word_p("TOCHeading", word_run("teh contents"))
        + word_p("TOC1", word_run("teh entry"))
        + word_p("Title", word_run("On THE ", "<w:b/>"), word_run("soup", "<w:i/>"))
        + word_p("Heading1", word_run("Of THE fish on page "), _FIELD)
        + word_p("HeadingDoNotTranslate", word_run("teh name"))
        + word_p("Heading1", word_run("References"))
        + word_p("Normal", word_run("teh book"))
        + word_p("Heading2", word_run("After THE list")),
    ),
    ".odt": (
        odt,
        "<text:table-of-content><text:h>teh contents</text:h></text:table-of-content>"
        f"<text:h>On THE {span('soup', 'Bold')}</text:h>"
        f'<text:h>Of THE {span("teh", "Courier")}</text:h><text:h text:style-name="P1">teh</text:h>'
        f"<text:h>References</text:h>{odt_p('teh book')}<text:h>After THE list</text:h>",
    ),
    ".pptx": (
        pptx,
        slide_title("teh lock").replace("<p:nvPr>", _LOCK) + slide_title("On THE soup"),
    ),
    ".epub": (epub, HTML),
}


def zipped_sample(path, spelling="teh"):
    make, body = ZIPPED[path.suffix]
    return zipped(path, make(spelled(body, spelling)))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("suffix", TEXTS)
def test_only_the_words_of_headings_and_cells_change(tmp_path, suffix, newline):
    marked = TEXTS[suffix].replace("\n", newline)
    result, job = rewritten(tmp_path, f"a{suffix}", spelled(marked), mended, all_prose=True)
    assert result == spelled(marked, "the")
    assert not re.search(r"\{[-#]|¶|References", "".join(job.given))


@pytest.mark.parametrize("suffix", ZIPPED)
def test_the_headings_of_a_zipped_file_change(tmp_path, suffix):
    source, output = zipped_sample(tmp_path / f"a{suffix}"), tmp_path / f"b{suffix}"
    rewrite_file(source, output, mended, all_prose=True)
    expected = zipped_sample(tmp_path / f"c{suffix}", "the")
    if suffix == ".docx":  # whose XML is written anew
        assert docx.Document(output).element.xml == docx.Document(expected).element.xml
    else:
        assert parts_of(output) == parts_of(expected)


@pytest.mark.parametrize("suffix", [*TEXTS, *ZIPPED])
def test_any_other_job_skips_headings_and_takes_the_first_for_a_title(tmp_path, suffix):
    source = tmp_path / f"a{suffix}"
    if suffix in ZIPPED:
        zipped_sample(source)
    else:
        source.write_text(spelled(TEXTS[suffix]), "utf-8")
    job = rewrite_file(source, None, mended)
    assert not re.search("On teh|Of teh|After teh", "".join(job.given))
    assert job.context.title == "On teh soup"


@pytest.mark.parametrize(
    ("name", "text", "title"),
    [
        ("a.md", "It is hot.\n", ""),
        ("a.md", "A [hot](a.md)\nsoup\n===\n", "A hot soup"),
        ("a.md", f"# {'a' * 120}\n", "a" * 120),
        ("a.md", f"# {'a' * 121}\n# Soup\n", ""),
        ("a.eml", "Subject: =?utf-8?q?Caf=C3=A9?=\n soup\n\nIt is hot.\n", "Café soup"),
    ],
)
def test_a_title_is_one_short_line(tmp_path, name, text, title):
    assert rewritten(tmp_path, name, text, str)[1].context.title == title


@pytest.mark.parametrize(
    ("source", "new"),
    [
        *(("|a b|c|\n|-|-|\n", new) for new in ("a | b", "a\nb", "a\rb", "a<br>b", "a b\\", " ")),
        ("|a \\| b|c|\n|-|-|\n", "a b"),
        ("|a \\| b|c|\n|-|-|\n", "a | b | d"),
        ("|a \\\\| b|c|\n|-|-|\n", "a \\ d | b"),
        ("|a\\ b|c|\n|-|-|\n", "a\\"),
        ("a b|c\n-|-\n", "- a b"),
        *(("# a b\n", new) for new in ("a b #", "a\nb", "a b {#c}")),
    ],
)
def test_no_rewrite_breaks_a_row_or_a_heading(tmp_path, source, new):
    def reword(text):
        return text if text == "c" else new

    result, job = rewritten(tmp_path, "a.md", source, reword, all_prose=True)
    assert result == source
    assert "would break the document's markup" in "".join(job.closing_lines())


def test_a_thorough_rewrite_keeps_every_heading_and_cell(tmp_path):
    def structure(text):
        tags = [token.tag for token in MarkdownIt().enable("table").parse(text)]
        return tags, [Counter(re.findall(r"\\?\||#|\{.*\}", line)) for line in text.splitlines()]

    source = spelled(MARKDOWN)
    for seed in range(15):
        result, _ = rewritten(tmp_path, "a.md", source, thorough(seed), all_prose=True)
        assert result != source and structure(result) == structure(source)


def test_the_headings_of_a_folder_change_and_of_a_mail_in_it(tmp_path):
    files = {"a.md": "# On THE soup\n", "b.eml": "Content-Type: text/html\n\n<h1>On THE soup</h1>"}
    (folder := tmp_path / "old").mkdir()
    for name, marked in files.items():
        (folder / name).write_bytes(spelled(marked).encode())
    rewrite_file(folder, tmp_path / "new", mended, all_prose=True)
    for name, marked in files.items():
        assert (tmp_path / "new" / name).read_text() == spelled(marked, "the")
