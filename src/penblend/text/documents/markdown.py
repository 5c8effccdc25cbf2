"""Markdown's paragraphs, in lists, quotations and footnotes too. Headings and cells if asked.

Quarto and R Markdown need no rules of their own, and MDX only those for its JavaScript.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from penblend.text.documents.limits import MAX_NESTING, check_nesting
from penblend.text.documents.markdown_inline import (
    CODE_TAG,
    UNTRANSLATED_TAG,
    InlineReader,
    element_end,
)
from penblend.text.documents.mdx import block_end
from penblend.text.documents.passages import (
    BIBLIOGRAPHY,
    BIBLIOGRAPHY_HEADING,
    HEADINGS,
    TABLES,
    UNTRANSLATED,
    Passage,
    Placed,
    Reading,
    passages_of,
)
from penblend.text.runs import Run

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n.*?^(?:\1|\.\.\.) *$", re.DOTALL | re.MULTILINE)
_MARKUP = re.compile(
    r"!\[|\][(:]|[\\`*_\[\]<~$&{|@^]|(?<![^\r\n])(?:[ \t]*(?:(?:[-+#=:]+|\d+[.)])(?=\s|$)|>))+"
)
# No backslash may move to or from a pipe, and nothing may end a heading or a row.
_ALL_MARKUP = re.compile(rf"\\+.?|{_MARKUP.pattern}|[#\r\n]")
_CODE_TAGS = "highlight|raw|comment|capture|katex|mermaid|code"
# Code between template tags, a raw LaTeX environment, and Pandoc's title lines
_VERBATIM = re.compile(
    rf"\{{%-? *({_CODE_TAGS})\b.*?\{{%-? *end\1|\{{\{{[<%] *({_CODE_TAGS})\b.*?\{{\{{[<%] */ *\2|"
    r"\\begin\{([\w*]+)\}.*?\\end\{\3\}|\\\[\s.*?\\\]|\A% [^\n]*(?:\n% [^\n]*)*",
    re.DOTALL,
)
_OPENING = re.compile(r"\{[{%][-<%]? *\w+|\\begin\{[\w*]+\}|\\\[\s|% ")
_FIXED_DIV = re.compile(r":::+ *\{?[^\n]*?(?:(#refs|\breferences)\b|notranslate|translate=.?no)")
_DIV_FENCE = re.compile(r"^[ >]*:::+[ \t]*([^\s:])?", re.MULTILINE)
_COLUMN_RULE = r" *--+(?: +--+)+ *\n"
_PANDOC_TABLE = re.compile(  # a multiline table, a simple one, or a grid
    rf"-{{10,}}\n(?:.+\n){{0,5}}{_COLUMN_RULE}(?s:.*?)\n-{{10,}}|"
    rf"(?:.+\n)?{_COLUMN_RULE}(?:.+(?:\n.+)*)|\+[-=:]{{3}}.*(?:\n *[+|].*)*"
)
_CELL = re.compile(r"(?:[^|]|(?<=\\)\|)+")
_HEADING_OPTIONS = re.compile(r"(?<=\s)\{[^{}]*\}$")
_AROUND_WORDS = re.compile(r"\{[^{}]*\}|\]\([^()]*\)|<[^<>]*>|!?\[|\*")
_HTML_PROSE = re.compile(r"(?:^|>)[^<>]*?\w \w")


def markdown_passages(
    lines: Sequence[str], how: Reading | None = None, mdx: bool = False
) -> Iterator[Passage]:
    """Yield a passage for each paragraph. The lines have their endings."""
    text = "\n".join(line.rstrip("\r\n").removeprefix("\ufeff") for line in lines)
    if front := _FRONT_MATTER.match(text):
        text = "\n" * front[0].count("\n") + text[front.end() :]
    starts, how = [0, *accumulate(map(len, lines))], how or Reading()
    references: dict[str, Any] = {}
    tokens = _block_parser(mdx).parse(text, references)
    inline, in_bibliography = InlineReader(references, mdx), False
    groups, skipped = list[list[Placed]](), list[str]()
    for token, following in pairwise([*tokens, *tokens[-1:]]):
        check_nesting(token.level)
        first, content = token.map[0] if token.map else 0, following.content
        kind, reads_cells = token.meta.get("skipped"), how.all_prose and not in_bibliography
        if token.type == "heading_open":
            in_bibliography = bool(BIBLIOGRAPHY_HEADING.match(content))
            is_yaml = first and token.markup == "-" and lines[first - 1].startswith("---")
            if is_yaml or not how.takes_heading(_AROUND_WORDS.sub("", content)):
                kind = HEADINGS
            content = _HEADING_OPTIONS.sub("", content)
        elif token.type == "table_open" and not reads_cells:
            kind = TABLES
        elif token.type == "footnote_reference_open":
            in_bibliography = False
        if kind:
            skipped.append(kind)
        elif token.type == "tr_open":
            cells, row_start = _CELL.finditer(lines[first]), starts[first]
        elif token.type in ("th_open", "td_open") and reads_cells:
            groups += _cell_groups(content, cells, row_start, inline)
        elif token.type == "html_block" and _HTML_PROSE.search(token.content.partition(">")[2]):
            skipped += ["blocks of HTML"] * (
                not re.match(r"\s*<(!|script|style|pre)", token.content)
            )
        elif token.type in ("paragraph_open", "heading_open") and token.map:
            contents = following.content.split("\n")
            moves = _moves(contents, lines[first : first + len(contents)], starts[first])
            if in_bibliography or content.startswith("|"):
                skipped.append(BIBLIOGRAPHY if in_bibliography else TABLES)
            elif not moves:
                skipped.append("paragraphs with control characters")
            else:
                groups += (_in_source(runs, moves) for runs in inline.groups(content))
    markup = _ALL_MARKUP if how.all_prose else _MARKUP
    return passages_of("".join(lines), groups, markup, skipped + inline.skipped)


def _cell_groups(
    content: str, cells: Iterator[re.Match[str]], start: int, inline: InlineReader
) -> Iterator[list[Placed]]:
    """Find a cell's words among those left in its row. Its escaped pipes cannot change."""
    raw = content.replace("|", r"\|")  # which the parser has unescaped
    if any(map(str.isalpha, raw)) and (cell := next((c for c in cells if raw in c[0]), None)):
        for runs in inline.groups(raw):
            kept = [Placed(a, b, Run(r.text, "atom") if "|" in r.text else r) for a, b, r in runs]
            yield _in_source(kept, _moves([raw], [cell[0]], start + cell.start()))


def _block_parser(mdx: bool) -> MarkdownIt:
    # The parser drops all that follows its own limit, so that lies beyond ours.
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 3})
    parser.enable("table").disable(["inline", "code", "html_block"] if mdx else "inline")
    parser.use(admon_plugin).use(deflist_plugin).use(dollarmath_plugin)
    parser.use(footnote_plugin, move_to_end=False)
    rule = partial(_fixed_block, mdx=mdx)
    parser.block.ruler.before("fence", "fixed", rule, {"alt": ["paragraph"]})
    return parser


def _fixed_block(state: StateBlock, line: int, last: int, silent: bool, mdx: bool) -> bool:
    """Pass over a block that CommonMark would take for prose, though it is code or must stay."""
    start, end, kind = state.bMarks[line] + state.tShift[line], 0, ""
    if verbatim := _verbatim_end(state, start):
        end = verbatim
    elif table := _PANDOC_TABLE.match(state.src, start):
        end, kind = table.end(), TABLES
    elif div := _FIXED_DIV.match(state.src, start):
        end, kind = _div_end(state.src, div.end()), BIBLIOGRAPHY if div[1] else UNTRANSLATED
    elif (tag := UNTRANSLATED_TAG.match(state.src, start)) and tag[1] in ("div", "section", "p"):
        end, kind = element_end(state.src, start, tag[1]), UNTRANSLATED
    elif mdx and (tag := CODE_TAG.match(state.src, start)) and tag.end() == state.eMarks[line]:
        end = element_end(state.src, start, tag[1])
    elif mdx and not (silent and state.src[start].isalpha()):
        end = block_end(state.src, start)
    if end and not silent:
        state.line = min(bisect_left(state.eMarks, end, line, last) + 1, last)
        state.push("fixed", "", 0).meta["skipped"] = kind
    return bool(end)


def _verbatim_end(state: StateBlock, start: int) -> int:
    """Return where verbatim text that starts here ends, or 0. No end is sought twice in vain."""
    unclosed, opening = state.env.setdefault("unclosed", {}), _OPENING.match(state.src, start)
    if not opening or unclosed.get(opening[0], len(state.src)) <= start:
        return 0
    if verbatim := _VERBATIM.match(state.src, start):
        return verbatim.end()
    unclosed[opening[0]] = start
    return 0


def _div_end(text: str, position: int) -> int:
    depth = 1
    for fence in _DIV_FENCE.finditer(text, position):
        if not (depth := depth + (1 if fence[1] else -1)):
            return fence.end()
    return len(text)


def _moves(contents: list[str], lines: Sequence[str], start: int) -> list[tuple[int, int]]:
    """Return where each line starts in a paragraph, and how much later it is in the source."""
    moves, place = [], 0
    for content, line in zip(contents, lines, strict=False):
        if (column := line.rfind(content.strip())) < 0:
            return []
        moves.append((place, start + column - place - len(content) + len(content.lstrip())))
        place, start = place + len(content) + 1, start + len(line)
    return moves


def _in_source(runs: list[Placed], moves: list[tuple[int, int]]) -> list[Placed]:
    def moved(place: int) -> int:
        return place + moves[bisect_right(moves, place, key=lambda move: move[0]) - 1][1]

    return [Placed(moved(start), moved(end), run) for start, end, run in runs]
