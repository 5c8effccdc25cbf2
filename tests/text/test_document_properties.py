"""However thoroughly a document is reworded, its markup and its structure stay the same."""

import re
from html.parser import HTMLParser

import pytest
from file_passages import file_passages
from markdown_it import MarkdownIt
from marked_samples import DOCUMENTS, drawn
from pylatexenc.latexwalker import LatexCharsNode, LatexSpecialsNode, LatexWalker
from scripted import rewritten, thorough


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
