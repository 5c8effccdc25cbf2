"""Documents of each text format, drawn at random from blocks."""

import re
from random import Random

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


def drawn(suffix, seed):
    """Return a document with its prose marked, in a random order and with random line ends."""
    random, (opening, blocks, closing) = Random(seed), DOCUMENTS[suffix]
    marked = "\n\n".join([opening, *random.sample(blocks, len(blocks)), closing]).strip("\n")
    marked = re.sub("^@", "00:00:01.000 --> 00:00:02.000", marked, flags=re.MULTILINE)
    return marked.replace("\n", random.choice(["\n", "\r\n"]))
