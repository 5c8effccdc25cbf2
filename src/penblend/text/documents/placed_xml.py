"""XML as a tree whose elements know their places, so that text is changed and nothing else is.

A library that writes a tree out again would respell its quotes, entities and empty tags.
"""

import re
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple
from xml.etree import ElementTree
from xml.parsers import expat

from penblend.errors import PenblendError
from penblend.text.documents.limits import check_nesting

_REST_OF_TAG = re.compile(r"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+>""")
_CHARACTERS = re.compile(r"<!--.*?-->|<\?.*?\?>|<!\[CDATA\[(.*?)\]\]>|(&[^;]+;|\t|[^<&\t]+)", re.S)


class Characters(NamedTuple):
    start: int
    end: int
    text: str


class Element(ElementTree.Element):
    """Its tag and attributes have no namespaces. Its content lies from `first` to `last`."""

    __slots__ = ("source", "start", "first", "last", "end")
    source: str
    start: int
    first: int
    last: int
    end: int

    @property
    def opening(self) -> str:
        return self.source[self.start : self.first]

    @property
    def closing(self) -> str:
        return self.source[self.last : self.end]

    def child(self, path: str) -> "Element":
        """Return the first element on this path, or else an empty one."""
        found = self.find(path)
        return found if isinstance(found, Element) else Element("")

    def all(self, path: str) -> Iterator["Element"]:
        return (found for found in self.iterfind(path) if isinstance(found, Element))

    def contents(self) -> Iterator["Characters | Element"]:
        """Yield the children and the text between them. Each entity and each tab comes alone."""
        position = self.first
        for child in [*self.all("*"), None]:
            end = self.last if child is None else child.start
            for found in _CHARACTERS.finditer(self.source, position, end):
                if text := found[1] or unescape(found[2] or ""):
                    yield Characters(*found.span(), text)
            if child is not None:
                yield child
                position = child.end

    def words(self) -> str:
        """Return all the text inside."""
        return "".join(c.words() if isinstance(c, Element) else c.text for c in self.contents())


def parsed(source: str) -> Element:
    content, parser = source.encode(), expat.ParserCreate("utf-8", " ")
    stack = [Element("")]
    read = place = 0  # in bytes, and in characters

    def start(tag: str, attributes: dict[str, str]) -> None:
        check_nesting(len(stack))
        names = sorted(attributes, key=len)  # so that r:id prevails over a plain id
        element = Element(_local(tag), {_local(name): attributes[name] for name in names})
        element.source, element.start = source, here()
        element.first = _end_of_tag(source, element.start)
        stack[-1].append(element)
        stack.append(element)

    def end(tag: str) -> None:
        element = stack.pop()
        if source.endswith("/>", 0, element.first):
            element.last = element.end = element.first
        else:
            element.last = here()
            element.end = _end_of_tag(source, element.last)

    def here() -> int:
        nonlocal read, place
        place += len(content[read : (read := parser.CurrentByteIndex)].decode())
        return place

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = _refuse_entity
    parser.Parse(content, True)
    return stack[0].child("*")


def _local(name: str) -> str:
    return name.rpartition(" ")[2]


def _end_of_tag(source: str, start: int) -> int:
    return next(_REST_OF_TAG.finditer(source, start)).end()


def _refuse_entity(*declaration: object) -> None:
    raise PenblendError("Its XML declares entities of its own. Save it again from its editor.")
