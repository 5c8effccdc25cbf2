"""Markdown's paragraphs, in lists, quotations and footnotes too. Headings and tables stay."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from html import unescape
from itertools import accumulate, pairwise
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from penblend.documents.passages import Passage, Placed, passages_of
from penblend.text.runs import BREAK, Run

Rule = Callable[[StateInline, bool], bool]

_FRONT_MATTER_FENCES = ("---", "+++")
_MARKUP = re.compile(r"[\\`*_\[\]<~$&{|]|^\s*(?:[-+>#=:]+|\d+[.)])(?:\s|$)")
# Footnote marks, alerts, check boxes, fences of colons, template tags, attributes and emoji
_UNSEEN = re.compile(
    r"\[\^[^]\s]+\]|\[![A-Za-z]+\][+-]?|^\[[ xX]\] |^:::.*|\{%.*?%\}|\{\{[<%].*?\}\}|"
    r"\{[:#.][^}]*\}|(?<!\S):[a-z_+-]+:",
    re.MULTILINE,
)
# Mathematics, variables, links to a wiki's pages and inline code in HTML
_ATOM = re.compile(
    r"\$\$?[^$\s](?:[^$]*[^$\s])?\$\$?(?!\d)|\{\{.*?\}\}|\[\[[^]]+\]\]|<(code|kbd)>.*?</\1>"
)


def markdown_passages(lines: Sequence[str]) -> Iterator[Passage]:
    """The lines have their endings."""
    bare = [line.rstrip("\r\n").removeprefix("\ufeff") for line in lines]
    starts = [0, *accumulate(map(len, lines))]
    if bare and bare[0] in _FRONT_MATTER_FENCES and bare[0] in bare[1:]:
        body = bare.index(bare[0], 1) + 1
        bare[:body] = [""] * body
    blocks = MarkdownIt().enable("table").disable("inline")
    blocks.use(admon_plugin).use(deflist_plugin).use(dollarmath_plugin)
    blocks.use(footnote_plugin, move_to_end=False)
    references: dict[str, Any] = {}
    tokens, inline, groups = blocks.parse("\n".join(bare), references), _Inline(), []
    for opening, token in pairwise(tokens):
        if opening.type == "paragraph_open" and token.map:
            first = token.map[0]
            contents = token.content.split("\n")
            if moves := _moves(contents, lines[first : first + len(contents)], starts[first]):
                groups.append(_in_source(inline.runs(token.content, references), moves))
    return passages_of("".join(lines), groups, _MARKUP)


def _moves(contents: list[str], lines: Sequence[str], start: int) -> list[tuple[int, int]]:
    """Where each line starts in a paragraph's content, and how much later it is in the source."""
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

    return [Placed(moved(start), moved(end - 1) + 1, run) for start, end, run in runs]


class _Inline:
    """markdown-it gives no places inside a paragraph, so its rules are watched as they match."""

    def __init__(self) -> None:
        self._parser = MarkdownIt().enable("strikethrough")
        ruler = self._parser.inline.ruler
        ruler.before("text", "extension", self._extension)
        ruler.push("character", self._watched(_character, Run))
        ruler.at("text", self._watched(rules_inline.text, Run))
        ruler.at("newline", self._watched(rules_inline.newline, lambda raw: BREAK))
        ruler.at("escape", self._watched(rules_inline.escape, _escaped))
        ruler.at("entity", self._watched(rules_inline.entity, lambda raw: Run(unescape(raw))))
        ruler.at("backticks", self._watched(rules_inline.backtick, _atom))
        ruler.at("autolink", self._watched(rules_inline.autolink, _atom))
        ruler.at("link", self._link)

    def runs(self, content: str, references: dict[str, Any]) -> list[Placed]:
        self._content, self._runs = content, list[Placed]()
        self._parser.inline.parse(content, self._parser, references, [])
        return self._runs

    def _note(self, state: StateInline, start: int, read: Callable[[str], Run]) -> None:
        if state.src is not self._content:  # an image's description is parsed apart
            return
        run = read(state.src[start : state.pos])
        if read is Run and self._runs:
            first, last, before = self._runs[-1]
            if last == start and before == Run(state.src[first:last]):
                start, run = self._runs.pop().start, Run(before.text + run.text)
        self._runs.append(Placed(start, state.pos, run))

    def _watched(self, rule: Rule, read: Callable[[str], Run]) -> Rule:
        def watched(state: StateInline, silent: bool) -> bool:
            start = state.pos
            if (matched := rule(state, silent)) and not silent:
                self._note(state, start, read)
            return matched

        return watched

    def _extension(self, state: StateInline, silent: bool) -> bool:
        start, unseen = state.pos, _UNSEEN.match(state.src, state.pos, state.posMax)
        if match := unseen or _ATOM.match(state.src, start, state.posMax):
            state.pos = match.end()
            if not (unseen or silent):
                self._note(state, start, _atom)
        return bool(match)

    def _link(self, state: StateInline, silent: bool) -> bool:
        """In [this] and [this][], the words are the link's label too."""
        start, before = state.pos, len(self._runs)
        matched = rules_inline.link(state, silent)
        if (
            matched
            and not silent
            and re.fullmatch(r"\[[^]]*\](\[\])?", state.src[start : state.pos])
        ):
            del self._runs[before:]
            self._note(state, start, _atom)
        return matched


def _character(state: StateInline, silent: bool) -> bool:
    """A sign that starts no markup."""
    state.pos += not silent
    return not silent


def _atom(raw: str) -> Run:
    return Run(" ".join(raw.split()), "atom")


def _escaped(raw: str) -> Run:
    return BREAK if "\n" in raw else Run(raw[1:])
