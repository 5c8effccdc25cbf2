"""The runs of one Markdown paragraph. Code, citations, link targets and mathematics stay."""

import re
from collections.abc import Callable, Iterator
from html import unescape
from typing import Any, NamedTuple

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from penblend.text.documents.limits import check_nesting
from penblend.text.documents.mdx import jsx_end
from penblend.text.documents.passages import HEADINGS, NOTES, SENTENCE_END, Placed, atom, edge
from penblend.text.runs import BREAK, Run

Rule = Callable[[StateInline, bool], bool]

UNTRANSLATED_TAG = re.compile(r"<(\w+)\s[^<>]*(?:translate=[\"']?no|\bnotranslate)\b[^<>]*>", re.I)
CODE_TAG = re.compile(r"<(code|kbd|samp|var|tt|cite|pre|Code|CodeBlock)\b[^<>]*(?<!/)>")
_TAG = re.compile(r"</?[A-Za-z][^<>]*>")
_VOID_TAG = re.compile(r"<(?:br|img|wbr|input|hr)\b|.*/>$", re.DOTALL)
_TEXT = re.compile(r"(?:(?!https?://|www\.|^///)[^\n!$%&*:<@\[\\\]^_`{~])+", re.M)
# People write spaces and template tags in a link's target, though CommonMark forbids them.
_TARGET = re.compile(r"(?<=\]\()(?:[^()`]|\([^()`]*\))+(?=\))")
_KEY = r"(?<![\w.])@(?:\{[^{}]*\}|\w+(?:(?:[:.#$%&+?<>~/-]|:/+)\w+)*)"
_ATTRIBUTES = r"\{(?:[:#.=]|[\w-]+=)[^{}]*\}"
# A callout's first line, with its title
_CALLOUT = r"^\[![\w |-]+\](?![(\[]).*|\A\*\*(?:Note|Tip|Important|Warning|Caution)\*\* *$"
_TITLED_CALLOUT = re.compile(r"\[![\w |-]+\][+-]? +\S")
# Callouts, check boxes, fences of colons or slashes, and template tags on a line of their own
_DIVIDER = re.compile(
    rf"{_CALLOUT}|"
    r"\A\[[ xX]\] |^ *(?::::|///).*|\{%[^{]*?%\}|^\{\{[<%][^{]*?\}\}$|<br */?>",
    re.M,
)
# Footnote marks, attributes, emoji, comments and block ids
_UNSEEN = re.compile(
    rf"\[\^[^][\s]+\]|{_ATTRIBUTES}|(?<!\S):[a-z_+-]+:|%%[^%]+%%|(?<= )\^[\w-]+$", re.MULTILINE
)
_PROTECTED = re.compile(  # The model is given these as they are.
    r"\$\$?[^$\s](?:[^$]*[^$\s])?\$\$?(?!\d)|\{\{[^{}]*\}\}|"
    r"(?:https?://|www\.)[^\s<>\]]*[^\s<>\].,;:!?)*_\"']"
)
_ATOMS = [
    r"!?\[\[[^][]+\]\]",  # a link to a wiki's page
    rf"\[[^][]*?{_KEY}[^][]*\](?![(\[])|{_KEY}(?: \[[^][]*\](?![(\[]))?",  # Pandoc's citations
    r"\[[^][]*\]\{[^{}]*(?:notranslate|translate=.?no)[^{}]*\}",
    r"\\@ref\([^()]*\)|\\\([^()]*(?:\([^()]*\)[^()]*)*\\\)",  # bookdown, and mathematics
    r"\\[a-zA-Z]+\*?(?:\[[^][]*\]|\{[^{}]*\})+|\{[\w:-]+\}`[^`]+`",  # raw LaTeX, and MyST's roles
]
_CAPTION = re.compile(r"!\[[^][ ]+ [^][]+\]\(")
_ATOM = re.compile("|".join(_ATOMS))
_BRACKETED = re.compile(r"(\^?\[)((?:[^][]|\[[^][]*\])*)\]((?:\[[^][]*\])?)")


class _Event(NamedTuple):
    """A run; or an emphasis sign, whose token later says what it was; or a change of depth."""

    start: int
    end: int
    what: Run | Token | int | None  # None ends a group


def element_end(text: str, start: int, name: str) -> int:
    """Return where the HTML element that starts here ends, or else where the text does."""
    depth = 0
    for tag in re.compile(rf"<(/?){name}\b[^<>]*>").finditer(text, start):
        check_nesting(depth := depth + (-1 if tag[1] else 1))
        if not depth:
            return tag.end()
    return len(text)


class InlineReader:
    """markdown-it gives no places inside a paragraph, so its rules are watched as they match."""

    def __init__(self, references: dict[str, Any], mdx: bool) -> None:
        self._references, self._mdx = references, mdx
        self.skipped: list[str] = []
        self._parser = MarkdownIt().enable("strikethrough").disable("fragments_join")
        ruler = self._parser.inline.ruler
        ruler.at("text", self._watched(_text, Run))
        ruler.after("text", "extension", self._extension)
        ruler.push("character", self._watched(_character, Run))
        ruler.at("newline", self._watched(rules_inline.newline, lambda raw: BREAK))
        ruler.at("escape", self._watched(rules_inline.escape, _escaped))
        ruler.at("entity", self._watched(rules_inline.entity, lambda raw: Run(unescape(raw))))
        ruler.at("backticks", self._watched(rules_inline.backtick, atom))
        ruler.at("autolink", self._watched(rules_inline.autolink, atom))
        ruler.at("html_inline", self._watched(rules_inline.html_inline, _change_of_depth))
        ruler.at("emphasis", self._signs(rules_inline.emphasis.tokenize))
        ruler.at("strikethrough", self._signs(rules_inline.strikethrough.tokenize))
        ruler.at("link", self._link)

    def groups(self, content: str) -> list[list[Placed]]:
        self._content, self._events = content, list[_Event]()
        self._parsed = _TARGET.sub(lambda target: "x" * len(target[0]), content)
        self._parser.inline.parse(self._parsed, self._parser, self._references, [])
        self.skipped += ["captions of pictures"] * len(_CAPTION.findall(content))
        self.skipped += [HEADINGS] * bool(_TITLED_CALLOUT.match(content))
        groups, depth = [[edge(0)]], 0
        for start, end, what in self._events:
            if isinstance(what, Token):  # one that found no partner is prose
                what = Run(what.content) if what.content else what.nesting
            if what is None:
                groups[-1].append(edge(start))
                groups.append([edge(end)])
            elif isinstance(what, int):
                check_nesting(depth := max(depth + what, 0))
            else:
                run = what._replace(depth=depth) if what.kind == "prose" else what
                groups[-1].append(Placed(start, end, run))
        groups[-1].append(edge(len(content)))
        return [list(_joined(content, group)) for group in groups]

    def _note(
        self, state: StateInline, start: int, end: int, what: Run | Token | int | None
    ) -> None:
        state.pending = "x"  # with no text between them, two signs would count as one run
        if state.src is self._parsed:  # an image's description is parsed apart
            self._events.append(_Event(start, end, what))

    def _watched(self, rule: Rule, read: Callable[[str], Run | int]) -> Rule:
        def watched(state: StateInline, silent: bool) -> bool:
            start = state.pos
            if (matched := rule(state, silent)) and not silent:
                self._note(state, start, state.pos, read(self._content[start : state.pos]))
            return matched

        return watched

    def _signs(self, rule: Rule) -> Rule:
        def watched(state: StateInline, silent: bool) -> bool:
            start = state.pos
            if matched := rule(state, silent):
                end, signs = state.pos, []
                for token in reversed(state.tokens):
                    if end <= start:
                        break
                    signs.append((end - len(token.content), end, token))
                    end -= len(token.content)
                for sign in reversed(signs):
                    self._note(state, *sign)
            return matched

        return watched

    def _extension(self, state: StateInline, silent: bool) -> bool:
        """Match the syntax that Markdown's dialects add, and the elements that must stay."""
        text, start = state.src, state.pos
        what: Run | int | None
        if tag := CODE_TAG.match(text, start) or UNTRANSLATED_TAG.match(text, start):
            end = element_end(text, start, tag[1])
            what = atom(_TAG.sub("", text[start:end]))
        elif match := _DIVIDER.match(text, start):
            end, what = match.end(), None
        elif match := _UNSEEN.match(text, start, state.posMax):
            end, what = match.end(), 0
        elif match := _PROTECTED.match(text, start, state.posMax):
            end, what = match.end(), Run(" ".join(match[0].split()), "atom")
        elif match := _ATOM.match(text, start, state.posMax):
            end, what = match.end(), atom(match[0])
        elif self._mdx and (end := jsx_end(text, start)):
            raw = text[start:end]
            what = atom(raw) if raw[0] == "{" or raw.endswith("/>") else _change_of_depth(raw)
        else:
            return self._footnote(state, silent)
        state.pos = end
        if not silent:
            self._note(state, start, end, what)
        return True

    def _footnote(self, state: StateInline, silent: bool) -> bool:
        """Match ^[a note], which is a passage of its own if it comes between sentences."""
        start, note = state.pos, _BRACKETED.match(state.src, state.pos, state.posMax)
        if silent or not note or note[1] != "^[":
            return False
        if SENTENCE_END.search(state.src[max(start - 4, 0) : start]):
            self._enclosed(state, note, None, None)
        else:
            self.skipped.append(NOTES)
        state.pos = note.end(2) + 1
        return True

    def _link(self, state: StateInline, silent: bool) -> bool:
        start, before = state.pos, len(self._events)
        if silent or state.src[start] != "[":
            return rules_inline.link(state, silent)
        self._note(state, start, start, 1)
        matched, label = rules_inline.link(state, silent), _BRACKETED.match(state.src, start)
        self._note(state, state.pos, state.pos, -1)
        if matched and not re.fullmatch(r"\[[^]]*\](\[\])?", state.src[start : state.pos]):
            return True
        del self._events[before:]
        if matched or (label and label[3] == "[]"):  # the words are the link's label too
            state.pos = state.pos if matched or not label else label.end()
            self._note(state, start, state.pos, atom(self._content[start : state.pos]))
        elif label and (label[3] or state.src.startswith("{", label.end())):
            self._enclosed(state, label, 1, -1)  # a link that is defined elsewhere, or a span
            state.pos = label.end()
        return state.pos > start

    def _enclosed(
        self, state: StateInline, match: re.Match[str], opening: int | None, closing: int | None
    ) -> None:
        limit, (state.pos, state.posMax) = state.posMax, match.span(2)
        self._note(state, match.start(), match.start(2), opening)
        state.level += 1
        state.md.inline.tokenize(state)
        state.level, state.posMax = state.level - 1, limit
        self._note(state, match.end(2), match.end(2) + 1, closing)


def _joined(content: str, runs: list[Placed]) -> Iterator[Placed]:
    """Make one run of prose that is spelled as it reads, wherever the parser merely paused."""
    literal = [r.kind == "prose" and content[start:end] == r.text for start, end, r in runs]
    first = 0
    for n, placed in enumerate(runs):
        if not (literal[n : n + 2] == [True, True] and placed.end == runs[n + 1].start):
            start = runs[first].start
            text = content[start : placed.end] if literal[n] else placed.run.text
            yield Placed(start, placed.end, placed.run._replace(text=text))
            first = n + 1


def _text(state: StateInline, silent: bool) -> bool:
    """Match plain words, stopping where an extension or a bare link may start."""
    if match := _TEXT.match(state.src, state.pos, state.posMax):
        state.pos = match.end()
    return bool(match)


def _character(state: StateInline, silent: bool) -> bool:
    """Match a sign that starts no markup."""
    state.pos += not silent
    return not silent


def _change_of_depth(tag: str) -> int:
    if tag.startswith("</"):
        return -1
    return int(tag[1].isalpha() and not _VOID_TAG.match(tag))


def _escaped(raw: str) -> Run:
    return BREAK if "\n" in raw else Run(raw if raw[1:].isalnum() else raw[1:] or raw)
