"""The prose of a page's text nodes. Code, citations and untranslated text stay."""

import re
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from itertools import pairwise
from typing import Literal, NamedTuple

from penblend.text.documents.limits import check_nesting
from penblend.text.documents.passages import (
    BIBLIOGRAPHY,
    BIBLIOGRAPHY_HEADING,
    CONTENTS,
    HEADINGS,
    UNTRANSLATED,
    Passage,
    Placed,
    Reading,
    atom,
    edge,
    passages_of,
    prose,
)
from penblend.text.runs import Run

_MARKUP = re.compile(r"[<`]|&(?! )|\{[{%#]")
_TEMPLATE_TAG = re.compile(r"(\{\{[^{}]*\}\})|\{%[^{]*?%\}|\{#[^{]*?#\}|\ufeff")
# After one of these, the parser would take the rest of the page for text.
_BAD_REFERENCE = re.compile(r"&(?=#)(?!#(?:[0-9]{1,12}|x[0-9a-f]{1,12})[^0-9a-f])", re.IGNORECASE)
_INLINE_TAGS = """
a abbr b bdi bdo big cite code data del dfn em font i img ins kbd mark math q rb rp rt rtc ruby s
samp small span strike strong sub sup time tt u var wbr
"""
_INLINE = frozenset(_INLINE_TAGS.split())
_VOID_TAGS = "area base br col embed hr img input link meta param source track wbr"
_VOID = frozenset(_VOID_TAGS.split())
_BLOCK_TAGS = """
address article aside blockquote details div dl fieldset figure footer form h1 h2 h3 h4 h5 h6 header
hr main menu nav ol p pre section table ul
"""
_BLOCKS = frozenset(_BLOCK_TAGS.split())  # Each of these ends an open paragraph.
_HEADING_TAGS = {"title", "h1", "h2", "h3", "h4", "h5", "h6"}
_FIXED = {
    *("code", "kbd", "samp", "tt", "var", "cite", "math"),
    *("script", "style", "pre", "textarea", "select", "svg"),
}
# Tags whose elements end where the next of their kind starts, and the tags that shield them
_SIBLINGS = [
    ({"li"}, {"ul", "ol", "menu"}),
    ({"dt", "dd"}, {"dl"}),
    ({"tr"}, {"table"}),
    ({"td", "th"}, {"table"}),
    ({"rb", "rt", "rp"}, {"ruby"}),
    ({"option"}, {"select"}),
    ({"a"}, set()),
]
# These are values of class, role and epub:type.
_UNSEEN = {"noteref", "backlink", "pagebreak", "pagenum", "footnote-ref", "footnote-back"}
_BIBLIOGRAPHY = {"bibliography", "biblioentry", "references", "csl-entry"}
_CONTENTS = {"toc", "landmarks", "page-list", "pagelist"}
_NOTE_MARK = re.compile(r"[\s\[(]*(?:\d{1,4}(?:[,–-] ?\d+)*|[*†‡§↩]+\ufe0e?|[a-z]|[ivx]+)[\s\])]*")


class _Element(NamedTuple):
    tag: str
    role: Literal["prose", "fixed", "unseen"]  # what is fixed is an atom, if it is inline
    reason: str = ""  # the kind of prose that it holds, if that is skipped or a heading
    depth: int = 0
    start: int = 0
    first: int = 0  # where its runs start in the group


def html_passages(
    source: str, how: Reading | None = None, respect_translate: bool = True
) -> Iterator[Passage]:
    groups, skipped = html_groups(source, how or Reading(), respect_translate)
    return passages_of(source, groups, _MARKUP, skipped)


def html_groups(
    source: str, how: Reading, respect_translate: bool
) -> tuple[list[list[Placed]], list[str]]:
    """Return the runs of each block, and the kind of each piece of prose that is skipped."""
    page = _Page(source, how, respect_translate)
    page.feed(_BAD_REFERENCE.sub("_", source))
    page.close()
    return page.groups, page.skipped


class _Page(HTMLParser):
    def __init__(self, source: str, how: Reading, respect_translate: bool) -> None:
        super().__init__(convert_charrefs=False)
        self._source, self._starts = source, [0, *(m.end() for m in re.finditer("\n", source))]
        self._how, self._respect_translate, self._in_bibliography = how, respect_translate, False
        self._open = [_Element("", "prose")]
        self._group = [edge(0)]
        self.groups: list[list[Placed]] = []
        self.skipped: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        start = self._place()
        for siblings, shields in _SIBLINGS:
            if tag in siblings:
                self._close(siblings, shields, start, start)
        if tag not in _INLINE:
            if tag in _BLOCKS:
                self._close({"p"}, {"button", "td"}, start, start)
            if not self._in_atom():
                self._end_group(start, start + len(self.get_starttag_text() or ""))
        if tag not in _VOID:
            role, reason = self._role(tag, {name: (value or "").lower() for name, value in attrs})
            depth = self._open[-1].depth + (tag != "ruby") if tag in _INLINE else 0
            self._open.append(_Element(tag, role, reason, depth, start, len(self._group)))
            check_nesting(len(self._open) - 1)

    def handle_endtag(self, tag: str) -> None:
        start = self._place()
        end = self._source.find(">", start) + 1
        self._close({tag}, set(), start, end)
        if tag not in _INLINE and not self._in_atom():
            self._end_group(start, end)

    def handle_data(self, data: str) -> None:
        start = self._place()
        end, element = start + len(data), self._open[-1]
        if element.role == "unseen":
            return
        for tag in _TEMPLATE_TAG.finditer(self._source, start, end):
            self._group += prose(self._source, start, tag.start(), element.depth)
            if tag[1]:
                self._group.append(Placed(*tag.span(), Run(" ".join(tag[1].split()), "atom")))
            elif not self._in_atom():
                self._end_group(*tag.span())
            start = tag.end()
        self._group += prose(self._source, start, end, element.depth)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Read any <![ but CDATA as a comment, as browsers do. The parser would raise an error."""
        if self.rawdata.startswith("<![CDATA[", i):
            return super().parse_marked_section(i, report)
        return self.parse_bogus_comment(i)

    def close(self) -> None:
        end = len(self._source)
        if self.rawdata.startswith("<"):  # As in a browser, an open tag or comment takes the rest.
            end, self.rawdata = end - len(self.rawdata), ""
            self.skipped.append("tags or comments that are never closed")
        super().close()
        while len(self._open) > 1:
            self._close({self._open[-1].tag}, set(), end, end)
        self._end_group(end, end)

    def handle_entityref(self, name: str) -> None:
        self._reference(f"&{name}")

    def handle_charref(self, name: str) -> None:
        self._reference(f"&#{name}")

    def _end_group(self, end: int, next_start: int) -> None:
        element, text = self._open[-1], "".join(placed.run.text for placed in self._group)
        reason, is_read = element.reason, not self._in_bibliography
        if reason == HEADINGS and text.strip():
            is_read = self._how.takes_heading(text.removesuffix("¶"))
            if element.tag != "title":
                self._in_bibliography = bool(BIBLIOGRAPHY_HEADING.match(text))
        elif element.role == "prose":
            reason = BIBLIOGRAPHY
        if element.role == "prose" and is_read:
            self.groups.append([*self._group, edge(end)])
        elif reason and text.strip():
            self.skipped.append(reason)
        self._group = [edge(next_start)]

    def _role(
        self, tag: str, attributes: dict[str, str]
    ) -> tuple[Literal["prose", "fixed", "unseen"], str]:
        parent = self._open[-1]
        values = " ".join(attributes.get(name, "") for name in ("class", "role", "epub:type"))
        names = {value.removeprefix("doc-") for value in values.split()}
        if parent.role == "unseen" or tag in {"rt", "rp", "rtc"} or names & _UNSEEN:
            return "unseen", ""
        if parent.role == "fixed" and parent.reason != UNTRANSLATED:
            return "fixed", parent.reason
        if tag in _HEADING_TAGS:
            return self._role("p", attributes)[0] if self._how.all_prose else "fixed", HEADINGS
        if names & _BIBLIOGRAPHY:
            return "fixed", BIBLIOGRAPHY
        if names & _CONTENTS and (tag == "nav" or "class" not in attributes):
            return "fixed", CONTENTS
        if tag in _FIXED or "citation" in names:
            return "fixed", ""
        translate = attributes.get("translate", "no" if "notranslate" in names else None)
        if translate == "no" and self._respect_translate:
            return "fixed", UNTRANSLATED
        return ("prose", "") if translate in ("yes", "") and tag not in _INLINE else parent[1:3]

    def _in_atom(self) -> bool:
        pairs = pairwise(self._open)
        return any(a.role == "prose" and b.role != "prose" and b.tag in _INLINE for a, b in pairs)

    def _close(self, tags: set[str], shields: set[str], start: int, end: int) -> None:
        """End the innermost open element of these tags, and all that are inside it."""
        inner = next((e for e in reversed(self._open) if e.tag in tags or e.tag in shields), None)
        while inner and inner.tag in tags:
            element = self._open[-1]
            if element.tag not in _INLINE and not self._in_atom():
                self._end_group(start, start)
            self._open.pop()
            if element.tag in _INLINE and self._open[-1].role == "prose":
                self._end_inline(element, end if element is inner else start)
            if element is inner:
                break

    def _end_inline(self, element: _Element, end: int) -> None:
        opening = self._group[0].start  # later than the element's start, if it holds a block
        first = element.first if opening <= element.start else 1
        text = "".join(placed.run.text for placed in self._group[first:])
        if element.role == "fixed" or (element.tag == "a" and re.fullmatch(r"\S+[./@]\S+", text)):
            start = max(element.start, opening)
            self._group[first:] = [Placed(start, end, atom(text))] * bool(text.strip())
        elif element.tag in ("a", "sup") and self._is_note_mark(element, text, end):
            del self._group[first:]

    def _is_note_mark(self, element: _Element, text: str, end: int) -> bool:
        """Tell a footnote's mark from a power, or from a link that reads as part of the prose."""
        if not _NOTE_MARK.fullmatch(text):
            return element.reason == HEADINGS and text.strip() in ("¶", "#")  # a link to itself
        tags = {self._open[-1].tag, *re.findall(r"<(\w+)", self._source[element.start : end])}
        before = "".join(
            placed.run.text for placed in self._group[max(element.first - 3, 0) : element.first]
        )
        attached = re.search(r"(?:[^\W\d]{3}|[.,;:!?”’\"。、」])$", before[-3:])
        return {"a", "sup"} <= tags or not text.strip().isalnum() or bool(attached)

    def _reference(self, spelled: str) -> None:
        start, element = self._place(), self._open[-1]
        spelled += ";" * self._source.startswith(";", start + len(spelled))
        if element.role != "unseen":
            text = unescape(spelled)
            run = Run(" " if text.isspace() else text, depth=element.depth)
            self._group.append(Placed(start, start + len(spelled), run))

    def _place(self) -> int:
        line, column = self.getpos()
        return self._starts[line - 1] + column
