"""However thoroughly a document is reworded, its markup and its structure stay the same."""

import re
from html.parser import HTMLParser
from random import Random

import pytest
from file_passages import file_passages
from markdown_it import MarkdownIt
from pylatexenc.latexwalker import LatexCharsNode, LatexSpecialsNode, LatexWalker
from scripted import rewritten, thorough

# Each format has an opening, blocks that are drawn at random, and a closing. «This» is prose, and
# «» is a place where new words may go.
MARKDOWN = [
    "# The soup was awful",
    "«The »**«awful»**« soup came with »[«stale bread»](./bad bread.md)« today.»",
    "«»[«The menu»](<a b.md>)« was awful and so was the long»\n«wait for a small table.»",
    "> «We had »`bad code`« and»\n> «»_«awful»_« soup for »$x = bad$« days.»",
    "- «The staff were rude »[see @lee:awful, p. 3]«.»\n  - «»@fig-bad« shows the awful soup.»",
    "«It was awful.»[^awful]« The room was poor too.»^[«The bread was stale.»]",
    "```{r}\nawful <- 1\n\nbad <- 2\n```",
    "::: {.callout-note}\n«The note was awful.»\n:::",
    '«We ate the »<span translate="no">awful twins</span>« and a snake_case pie.»',
    "| awful | soup |\n|---|---|",
]
DOCUMENTS = {
    **dict.fromkeys(
        (".md", ".qmd", ".Rmd"),
        ("---\ntitle: The soup was awful\n---", MARKDOWN, "## References\n\nLee. Bad soup."),
    ),
    ".mdx": (
        "import Bad from './awful soup.js'\nexport const a = {\n  b: 'awful',\n\n  c: 1,\n}",
        [
            *MARKDOWN,
            '<Note a="so > bad"\n  b={() => "bad }"}>\n    «It cost »{a + " bad"}«.»\n</Note>',
            "{/* an awful\n\ncomment */}",
            "«The »<Badge kind={bad}>«awful»</Badge>« soup was cold.»",
            "<CodeBlock>\nawful code\n</CodeBlock>",
        ],
        "",
    ),
    ".html": (
        "<!doctype html><title>The soup was awful</title><body>",
        [
            '<p>«»<a href="bad">«The menu»</a>« was awful and it didn&rsquo;t»\n«help us.»</p>',
            '<p translate="no">The soup<br>was awful.<p>«The bread was »<em>«stale»</em>«.»</p>',
            '<p>«We ate the »<span class="notranslate">awful <b>twins</b></span>« today.»</p>',
            '<ul><li>«It was awful.»<sup><a href="#a">1</a></sup>« We left.»<li>«So bad»</ul>',
            "<p>«»<code>bad</code>« is in »<cite>Awful Soup</cite>« for »{{ bad }}« days.»</p>",
            '<div role="doc-bibliography"><p>Lee. Bad soup.</p></div>',
            "<pre>awful code</pre><script>if (a < b) bad()</script>",
        ],
        "</body>",
    ),
    ".tex": (
        "\\documentclass{article}\n\\newtheorem{claim}{Bad claim}\n\\begin{document}",
        [
            "\\section{The soup was awful}\\label{sec:bad}",
            "«The food was »\\emph{«awful»}« and the staff were rude~»\\cite{bad.food}«.»",
            "«It was awful for 50\\% of us» % so bad\n«and the caf\\'e was cold.» \\\\",
            "«It was awful.»\\footnote{«The bread was stale.»}«»\n«We left early.»",
            "«»\\Cref{bad}« shows »$x = bad$« in »\\url{a.b/bad%20soup}« and »\\verb|bad %|« too.»",
            "\\begin{itemize}\n\\item «»{\\bf «Awful»}« soup was served.»\n\\end{itemize}",
            "\\begin{claim}[Bad]\n«All soup is awful.»\n\\[ bad = soup \\]\n\\end{claim}",
            "\\begin{verbatim}\nawful { code\n\\end{verbatim}",
            "\\begin{thebibliography}{9}\n\\bibitem{a} Lee. Bad soup.\n\\end{thebibliography}",
        ],
        "\\end{document}\nThe end was awful.",
    ),
    ".srt": (
        "",
        [
            "1\n@\n«The soup that we ordered»\n«at noon was not»\n\n2\n@\n«very good at all.»",
            "3\n@\n{\\an8}- <i>«The bread was poor.»</i>\n- «Our room was »<b>«nasty»</b>« today.»",
            "4\n@\nJOHN: «I would never ever»...\n\n5\n@\n...«recommend this awful place.»",
            "6\n@\n[awful music]",
        ],
        "",
    ),
    ".vtt": (
        "WEBVTT The soup was awful\n\nNOTE The soup was awful",
        [
            "bad\n@ align:start\n<v Al>«The soup we had was»\n\n@\n<v Al>«awful and very cold.»",
            "@\n<v Bo>«The »<c.bad>«awful»</c>« fish &amp; chips came late.»",
        ],
        "",
    ),
    ".txt": ("", ["  «The soup was awful today.»\t", "«The room was poor for us.»"], ""),
}


def markdown_structure(text):
    tokens = MarkdownIt().enable("table").parse(text)
    tokens = (token for block in tokens for token in [block, *(block.children or [])])
    return [(token.type, token.attrs) for token in tokens if token.type != "text"]


def html_structure(text):
    parser, tags = HTMLParser(), []
    parser.handle_starttag = parser.handle_endtag = lambda *tag: tags.append(tag)
    parser.feed(text)
    return tags


def latex_structure(text):
    def outline(nodes):
        for node in filter(None, nodes):
            arguments = getattr(getattr(node, "nodeargd", None), "argnlist", [])
            name = getattr(node, "macroname", getattr(node, "environmentname", ""))
            if not isinstance(node, LatexCharsNode | LatexSpecialsNode) and name not in ("%", "'"):
                yield type(node), name, [*outline([*arguments, *getattr(node, "nodelist", [])])]

    walker = LatexWalker(text.replace("%20", ""), tolerant_parsing=False)
    return [*outline(walker.get_latex_nodes()[0])], line_structure(text)


def line_structure(text):
    return [("-->" in line, bool(line.strip()), line[:1].isspace()) for line in text.splitlines()]


STRUCTURES = {".html": html_structure, ".tex": latex_structure}
STRUCTURES |= dict.fromkeys([".md", ".qmd", ".Rmd", ".mdx"], markdown_structure)


def drawn(suffix, seed):
    """Return a document with its prose marked, in a random order and with random line ends."""
    random, (opening, blocks, closing) = Random(seed), DOCUMENTS[suffix]
    marked = "\n\n".join([opening, *random.sample(blocks, len(blocks)), closing]).strip("\n")
    marked = re.sub("^@", "00:00:01.000 --> 00:00:02.000", marked, flags=re.MULTILINE)
    return marked.replace("\n", random.choice(["\n", "\r\n"]))


def letters(text):
    return "".join(text.split())


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_only_the_prose_changes_and_the_structure_stays(tmp_path, suffix):
    structure, tried, spoiled = STRUCTURES.get(suffix, line_structure), 0, 0
    for seed in range(15):
        marked = drawn(suffix, seed)
        source = re.sub("[«»]", "", marked)
        result, job = rewritten(tmp_path, f"a{suffix}", source, thorough(seed))
        pattern = "[^\r\n]*?".join(map(re.escape, re.split("«.*?»", marked)))
        assert re.fullmatch(pattern, result), result
        assert structure(result) == structure(source), result
        tried, spoiled = tried + len(job.given), spoiled + job.reasons.total()
    assert spoiled < tried / 2


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_all_of_the_prose_is_given_to_the_model(tmp_path, suffix):
    marked = drawn(suffix, 0)
    (path := tmp_path / f"a{suffix}").write_bytes(re.sub("[«»]", "", marked).encode())
    passages = file_passages(path, False)
    found = (p.source[a:b] for p in passages for a, b, run in p.runs if run.kind == "prose")
    assert letters("".join(found)) == letters("".join(re.findall("«(.*?)»", marked)))
    assert "".join(passage.source for passage in passages).encode() == path.read_bytes()


@pytest.mark.parametrize("suffix", DOCUMENTS)
def test_a_rewrite_that_is_taken_reads_back_word_for_word(tmp_path, suffix):
    (path := tmp_path / f"a{suffix}").write_bytes(re.sub("[«»]", "", drawn(suffix, 0)).encode())
    passages = [s for p in file_passages(path, False) for s in p.sentences()]
    for seed in range(10):
        sources, texts, reword = [], [], thorough(seed)
        for passage in passages:
            text = reword(passage.text) if passage.runs else ""
            source = passage.respelled(text)
            sources.append(source or passage.source)
            texts.append(text if source else passage.text)
        path.write_bytes("".join(sources).encode())
        again = [passage.text for passage in file_passages(path, False)]
        assert " ".join(again).split() == " ".join(texts).split()
