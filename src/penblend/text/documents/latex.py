"""The running text of a LaTeX file. A command or environment stays unless it is known as prose."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from pylatexenc import latex2text, latexwalker, macrospec  # type: ignore[import-untyped]

from penblend.errors import PenblendError
from penblend.text.documents.limits import TOO_DEEP, check_nesting
from penblend.text.documents.passages import (
    BIBLIOGRAPHY,
    HEADINGS,
    NOTES,
    SENTENCE_END,
    TABLES,
    Passage,
    Placed,
    Reading,
    atom,
    edge,
    passages_of,
    prose,
)
from penblend.text.runs import BREAK, Run

_MARKUP = re.compile(r'[\\{}$&#^_%~`"]|^\s*\[')
_PROSE_ENVIRONMENTS = """
abstract acknowledgements acknowledgments acks alertblock appendices block center column columns
corollary definition description enumerate example exampleblock figure flushleft flushright frame
frontmatter itemize lemma letter minipage multicols proof proposition quotation quote remark
sloppypar small spacing subfigure table theorem verse wrapfigure
"""
# Commands whose last argument is prose, with the form of their arguments
_EMPHASES = dict.fromkeys(
    ["emph", "textbf", "textit", "textsl", "textsc", "textsf", "textrm", "underline", "uline"], "{"
) | {"enquote": "*{", "hl": "{", "alert": "{", "textcolor": "[{{"}
_ASIDES = {"footnote": "[{", "caption": "*[{", "abstract": "{"}
_DECLARATIONS = re.compile(
    r"em|it|bf|sl|sc|rm|sf|\w\w(?:shape|series)|small|footnotesize|[lL]arge|noindent|protect|[-/@]"
)
_NO_PROSE = re.compile(  # These are not counted as skipped, whatever words they hold.
    r"(?:re)?new\w+|.?def|iffalse|verb|[vV]erbatim|lst\w+|minted|comment|tikzpicture|\w*cite\w*|"
    r"equation|align|texttt"
)
_UNSEEN = {"label", "index", "footnotemark", "color", "nocite", "todo", "marginpar"}
_HEADINGS = re.compile(r"part|chapter|(?:sub)*(?:section|paragraph)|\w*title")
_HEADING_WORDS = re.compile(
    r"\\(?:part|chapter|(?:sub)*(?:section|paragraph)|(?:frame)?(?:sub)?title|begin\{frame\})"
    r"\*?\s*(?:\[[^][]*\]\s*)?\{((?:[^{}]|\{[^{}]*\})*)"
)
_AROUND_WORDS = re.compile(r"\\(?:label|thanks|footnote)\{[^{}]*\}|\\[a-zA-Z]*|(?<!\\)%.*|[{}]")
_BLOCKS = re.compile(r"\\|item|par|newline|[vh]space|\w+skip|\w+page|include\w*|input|centering")
_CHARACTERS = set("%&$#_{} ,")
_LETTERS = {*"oOlL", "ss", "ae", "AE", "oe", "OE", "aa", "AA"}
_ACCENTS = set("'`^\"~=.cvuHrk")
_SPECIALS = {"~": " ", "``": "“", "''": "”", "`": "‘", "---": "—", "--": "–"}
# What follows these commands is read as it stands.
_LITERAL = {
    "verb": r"\*?(\S).*?\1",
    "lstinline": r"(?:\[[^]]*\])?(?:\{[^}]*\}|(\S).*?\1)",
    "mintinline": r"(?:\[[^]]*\])?\{\w+\}(?:\{[^}]*\}|(\S).*?\1)",
    **dict.fromkeys(["url", "path", "href"], r"\{[^}]*\}"),
    **dict.fromkeys(["def", "gdef", "edef", "xdef"], r"[^{]*"),
    **dict.fromkeys(["vskip", "hskip", "kern", "input", "let"], r"(?:[^\n{]*?(?=[\n{]))?"),
    "iffalse": r"(?s:.*?)(?:\\fi\b|\Z)",
    "makeatletter": r"(?s:.*?)(?:\\makeatother|\Z)",
    "endinput": r"(?s:.*)",
}
_ARGUMENT = re.compile(
    r"\*|<[\d+][^<>\s]*>|=[-.\d]+\w\w|"  # a star, Beamer's overlays, or a length
    r"[ \t]*(?:%.*)?\n?[ \t]*(?:\{|\[(?:[^]{\n]|\{[^}]*\}|\n(?! *\n)){0,500}+\])"
)
_PROSE_GROUP = re.compile(rf"\s*\{{\\(?:{_DECLARATIONS.pattern})\b")
_LINE_BREAK_OPTIONS = re.compile(r"\*?(?:\s*\[[^]]*\])?")
_LINE_START, _LINE_END = re.compile(r"(?<![^\n])"), re.compile(r"[ \t]*(?:[%\n]|\Z)")
_BRACE = re.compile(r"\\.|%.*|[{}]")
_WORDS = re.compile(r"(?<![\w\\])[^\W\d]+,? [^\W\d]+,? [^\W\d]+")


def latex_passages(source: str, how: Reading | None = None) -> Iterator[Passage]:
    # The parser knows only "\n", so it reads a copy with the same positions.
    text = source.replace("\r\n", " \n").replace("\r", "\n").replace("\ufeff", " ")
    opening = re.search(r"^[^%\n]*?\\begin\s*\{document\}", text, re.MULTILINE)
    closing = re.search(r"^[^%\n]*?(\\end\s*\{document\})(?s:(?!.*\\end\{document\}))", text, re.M)
    start, end = opening.end() if opening else 0, closing.start(1) if closing else len(text)
    environments = {*_PROSE_ENVIRONMENTS.split(), *re.findall(r"\\newtheorem\*?\{(\w+)", text)}
    walker = latexwalker.LatexWalker(
        text[:end], _context(text, environments), tolerant_parsing=False
    )
    body = _Body(source, text, environments, walker, how or Reading())
    try:
        for title in re.finditer(r"^[^%\n]*(\\title)\b", text[:start], re.MULTILINE):
            body.heading(title.start(1), start, 0)
        body.end_group(start, start)
        body.read(walker.get_latex_nodes(start)[0], 0, 0)
    except RecursionError:
        raise PenblendError(TOO_DEEP) from None
    except latexwalker.LatexWalkerParseError as error:
        line = error.open_contexts[0][2] if error.open_contexts else error.lineno
        raise PenblendError(
            f"Its LaTeX cannot be read from line {line} on: {error.msg}. Mend it there."
        ) from None
    body.end_group(end, end)
    return passages_of(source, body.groups, _MARKUP, body.skipped)


class _Unparsed(NamedTuple):
    """An argument parser for pylatexenc that passes over whatever `end` finds."""

    end: Callable[[str, int], int]

    def parse_args(self, w: Any, pos: int, parsing_state: Any) -> tuple[None, int, int]:
        return None, pos, self.end(w.s, pos) - pos


def _context(text: str, environments: set[str]) -> Any:
    def skipping(name: str) -> Any:
        is_prose = name.rstrip("*") in environments
        end = _opening_end if is_prose else partial(_environment_end, name)
        return macrospec.EnvironmentSpec(name, _Unparsed(end))

    forms = {**_EMPHASES, **_ASIDES, **dict.fromkeys(_ACCENTS, "{"), "item": "["}
    bare = (n for n in {*re.findall(r"\\([a-zA-Z]+|.)", text)} if _DECLARATIONS.fullmatch(n))
    macros = [
        macrospec.MacroSpec(name, forms.get(name, "")) for name in {*forms, *bare, *_CHARACTERS}
    ]
    for name, literal in _LITERAL.items():
        macros.append(macrospec.MacroSpec(name, _Unparsed(partial(_literal_end, literal))))
    macros.append(macrospec.MacroSpec("\\", _Unparsed(_line_break_end)))
    names = {*re.findall(r"\\begin\s*\{([^{}]+)\}", text)}
    context = macrospec.LatexContextDb()
    context.add_context_category(
        "", macros, map(skipping, names), map(macrospec.SpecialsSpec, _SPECIALS)
    )
    context.set_unknown_macro_spec(macrospec.MacroSpec("", _Unparsed(_arguments_end)))
    return context


def _arguments_end(text: str, position: int) -> int:
    while argument := _ARGUMENT.match(text, position):
        position, depth = argument.end(), int(argument[0].endswith("{"))
        while depth:
            if not (brace := _BRACE.search(text, position)):
                raise latexwalker.LatexWalkerParseError(
                    "A brace is never closed", text, argument.end()
                )
            position, depth = brace.end(), depth + (brace[0] == "{") - (brace[0] == "}")
    return position


def _opening_end(text: str, position: int) -> int:
    """Pass over an environment's arguments, but not over a group that starts its prose."""
    return position if _PROSE_GROUP.match(text, position) else _arguments_end(text, position)


def _line_break_end(text: str, position: int) -> int:
    options = _LINE_BREAK_OPTIONS.match(text, position)
    return options.end() if options else position


def _literal_end(pattern: str, text: str, position: int) -> int:
    literal = re.compile(pattern).match(text, position)
    return _arguments_end(text, literal.end() if literal else position)


def _environment_end(name: str, text: str, position: int) -> int:
    depth = 1
    for tag in re.compile(rf"\\(begin|end)\s*\{{{re.escape(name)}\}}").finditer(text, position):
        if not (depth := depth + (1 if tag[1] == "begin" else -1)):
            return tag.start()
    return len(text)


def _holds_prose(name: str, spelling: str) -> bool:
    return not _NO_PROSE.fullmatch(name) and bool(_WORDS.search(spelling))


class _Body:
    def __init__(
        self, source: str, text: str, environments: set[str], walker: Any, how: Reading
    ) -> None:
        self._source, self._text, self._environments = source, text, environments
        self._characters, self._walker, self._how = latex2text.LatexNodes2Text(), walker, how
        self.groups, self.skipped = [[edge(0)]], list[str]()

    def end_group(self, end: int, next_start: int) -> None:
        self.groups[-1].append(edge(end))
        self.groups.append([edge(next_start)])

    def read(self, children: Sequence[Any], depth: int, level: int) -> None:
        """Add these nodes, which are inside `depth` emphases and `level` groups of any kind."""
        check_nesting(level)
        for node in children:
            start, end = node.pos, node.pos + node.len
            if isinstance(node, latexwalker.LatexCharsNode):
                self._prose(start, end, depth)
            elif isinstance(node, latexwalker.LatexCommentNode):
                self._line_end(start, end)
            elif isinstance(node, latexwalker.LatexSpecialsNode):
                self._add(start, end, Run(_SPECIALS[node.specials_chars], depth=depth))
            elif isinstance(node, latexwalker.LatexMacroNode):
                self._macro(node, depth, level)
            elif isinstance(node, latexwalker.LatexEnvironmentNode):
                self._environment(node, level)
            elif isinstance(node, latexwalker.LatexMathNode) and node.displaytype == "display":
                self.end_group(start, end)
            elif self._text.startswith(("$", "\\(", "{\\tt"), start):  # mathematics, or code
                self._add(start, end, atom(self._text[start:end]))
            else:
                self.read(node.nodelist, depth + 1, level + 1)

    def heading(self, start: int, end: int, level: int) -> None:
        """Add the title that is an argument of the command between these places, or skip it."""
        words = _HEADING_WORDS.match(self._text, start, end)
        if words and self._how.takes_heading(_AROUND_WORDS.sub("", words[1])):
            group, place, size = self._walker.get_latex_braced_group(words.start(1) - 1)
            if self.groups[-1][-1].end <= start and place + size <= end:  # none is read twice
                self.end_group(start, start)
                self._aside(group, group.nodelist, level)
                return
        self.skipped.append(HEADINGS)

    def _add(self, start: int, end: int, run: Run) -> None:
        self.groups[-1].append(Placed(start, end, run))

    def _prose(self, start: int, end: int, depth: int) -> None:
        for placed in prose(self._source, start, end, depth):
            if placed.run == BREAK:
                self._line_end(placed.start, placed.end)
            else:
                self._add(*placed)

    def _line_end(self, start: int, end: int) -> None:
        """Add white space or a comment, which ends the paragraph if it holds a blank line."""
        if re.search(r"\n\s*\n", self._text[max(start - 1, 0) : end]):
            self.end_group(start, end)
        else:
            self._add(start, end, BREAK)

    def _aside(self, node: Any, children: Sequence[Any], level: int) -> None:
        start, end = node.pos, node.pos + node.len
        self.end_group(start, children[0].pos if children else start)
        self.read(children, 0, level + 1)
        self.end_group(children[-1].pos + children[-1].len if children else start, end)

    def _environment(self, node: Any, level: int) -> None:
        name, spelling = node.environmentname.rstrip("*"), node.latex_verbatim()
        if name == "frame" and re.match(r"\\begin\{frame\}(?:\[.*?\])?\{", spelling):
            self.heading(
                node.pos, node.nodelist[0].pos if node.nodelist else len(self._text), level
            )
        self._aside(node, node.nodelist, level)
        if name == "thebibliography":
            self.skipped += [BIBLIOGRAPHY] * spelling.count("\\bibitem")
        elif name not in self._environments and _holds_prose(name, spelling):
            self.skipped.append(TABLES if "tab" in name else f"{name} environments")

    def _macro(self, node: Any, depth: int, level: int) -> None:
        name, start, spelling = node.macroname, node.pos, node.latex_verbatim()
        end, after = start + len(spelling.rstrip()), start + node.len
        last = (node.nodeargd.argnlist or [None])[-1] if node.nodeargd else None
        inside = last.nodelist if isinstance(last, latexwalker.LatexGroupNode) else None
        preceding = "".join(placed.run.text for placed in self.groups[-1][-3:])
        if name in _EMPHASES and inside is not None:
            return self.read(inside, depth + 1, level + 1)
        if name in _ASIDES and inside and (name != "footnote" or SENTENCE_END.search(preceding)):
            return self._aside(node, inside, level)
        if name in _CHARACTERS | _LETTERS | _ACCENTS:
            text = " " if name in " ," else self._characters.latex_to_text(spelling).strip()
            if len(text) == 1 and (not name.isalpha() or spelling.endswith(("}", " "))):
                return self._add(start, after, Run(text, depth=depth))
        alone = self._stands_alone(start, end) and not re.search("cite|ref", name)
        if _HEADINGS.fullmatch(name) and "{" in spelling:
            self.heading(start, end, level)
        elif _holds_prose(name, spelling):
            self.skipped.append(NOTES if name == "footnote" else f"arguments of \\{name}")
        if _HEADINGS.fullmatch(name) or _BLOCKS.fullmatch(name) or (alone and name not in _UNSEEN):
            self.end_group(start, end)
        elif _DECLARATIONS.fullmatch(name):
            end = after if "\n" not in spelling else end
            if not preceding.strip() and not depth:
                self.end_group(start, end)
        elif name not in _UNSEEN and name != "footnote":
            self._add(start, end, atom(spelling))
        return self._prose(end, after, depth)

    def _stands_alone(self, start: int, end: int) -> bool:
        while start and self._text[start - 1] != "\n" and self._text[start - 1].isspace():
            start -= 1
        return bool(_LINE_START.match(self._text, start) and _LINE_END.match(self._text, end))
