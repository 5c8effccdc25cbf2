"""The prose of a page's text nodes. Titles, headings, scripts, styles and code stay."""

import re
from collections.abc import Iterator
from html import unescape
from html.parser import HTMLParser
from typing import Any

from penblend.documents.passages import Passage, Placed, passages_of, prose
from penblend.text.runs import BREAK, Run

_MARKUP = re.compile(r"<|&(?! )")
_TEMPLATE_TAG = re.compile(r"\{%.*?%\}|\{#.*?#\}|\ufeff", re.DOTALL)
_INLINE_TAGS = """
a abbr b bdi bdo big cite data del dfn em font i img ins mark q s small span strike strong sub
sup time u wbr
"""
_INLINE = frozenset(_INLINE_TAGS.split())
_CODE = frozenset(["code", "kbd", "samp", "tt", "var"])
_NO_PROSE = {
    *("title", "h1", "h2", "h3", "h4", "h5", "h6"),
    *("script", "style", "pre", "textarea", "select", "svg", "math"),
}


def html_passages(source: str) -> Iterator[Passage]:
    page = _Page(source)
    page.feed(source)
    page.close()
    return passages_of(source, page.groups, _MARKUP)


class _Page(HTMLParser):
    def __init__(self, source: str) -> None:
        super().__init__(convert_charrefs=False)
        self._source, self._starts = source, [0, *(m.end() for m in re.finditer("\n", source))]
        self._within: list[str] = []  # the open elements that hold code, or no prose
        self.groups: list[list[Placed]] = [[]]

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        if tag in _CODE or tag in _NO_PROSE:
            self._within.append(tag)
        self._end_group_at(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag in self._within:
            del self._within[self._within.index(tag) :]
        self._end_group_at(tag)

    def handle_data(self, data: str) -> None:
        start = self._place()
        end = start + len(data)
        if not self._within:
            for tag in _TEMPLATE_TAG.finditer(self._source, start, end):
                self.groups[-1] += prose(self._source, start, tag.start())
                self.groups.append([])
                start = tag.end()
            self.groups[-1] += prose(self._source, start, end)
        elif self._within[0] in _CODE:
            self.groups[-1].append(Placed(start, end, Run(f"`{' '.join(data.split())}`", "atom")))

    def handle_entityref(self, name: str) -> None:
        self._reference(f"&{name}")

    def handle_charref(self, name: str) -> None:
        self._reference(f"&#{name}")

    def _reference(self, spelled: str) -> None:
        start = self._place()
        spelled += ";" * self._source.startswith(";", start + len(spelled))
        if not self._within:
            run = BREAK if (text := unescape(spelled)).isspace() else Run(text)
            self.groups[-1].append(Placed(start, start + len(spelled), run))

    def _end_group_at(self, tag: str) -> None:
        if tag not in _INLINE and tag not in _CODE:
            self.groups.append([])

    def _place(self) -> int:
        line, column = self.getpos()
        return self._starts[line - 1] + column
