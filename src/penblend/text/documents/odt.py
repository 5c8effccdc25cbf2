"""The paragraphs of an .odt file, in lists, tables and frames too. Fields stay."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from penblend.text.differences import Difference
from penblend.text.documents.odt_changes import tracked_splices
from penblend.text.documents.odt_styles import Styles
from penblend.text.documents.paragraphs import ADDRESS, FIELDS, LOCKED, MARGINS, Format, Outline
from penblend.text.documents.passages import BIBLIOGRAPHY, CONTENTS, NOTES
from penblend.text.documents.placed_xml import Element
from penblend.text.documents.splicing import Block, Node, Splice, SplicedDocument, line_break

_CONTENT, _STYLES = "content.xml", "styles.xml"
_INSERTED, _SHAPES = "tracked insertions", "paragraphs in drawn shapes"
_CONTAINERS = {"span", "a", "meta", "ruby", "ruby-base"}
_UNREAD = {"tracked-changes", "annotation", "note", "ruby-text", "forms", "number"}
_PICTURES = {"frame", "control", "change", "hidden-text"}  # no word may cross one
_SHAPE = re.compile(r"custom-shape|g|rect|ellipse|circle|line|poly\w+|path|connector|caption|image")
_RANGE = re.compile(r"(bookmark|reference-mark|fieldmark|change|annotation)(-start|-end|)")
_CITATION = re.compile(r"ZOTERO|CSL_|Mendeley|JR_cite|JABREF", re.IGNORECASE)
_SPACES = re.compile(r"[ \t\r\n]+")


class OpenDocument(SplicedDocument):
    refusal = "is not a readable .odt file. If it has a password, save it without."
    tracks_changes = True

    def _blocks(self) -> Iterator[Block]:
        self._root = self._archive.xml(_CONTENT)
        [body] = self._root.all("body/text")
        shared = self._archive.xml(_STYLES) if self._archive.has(_STYLES) else Element("")
        margins = shared.all("master-styles/master-page/*")
        self.skipped += [MARGINS for margin in margins if margin.words().strip()]
        self.skipped += [NOTES for _ in body.iter("note")]
        return _Reader(body, Styles(shared, self._root), Outline(self._how)).blocks(body, "")

    def _splices(
        self, source: str, edited: Sequence[tuple[Node, list[Difference]]], tracked: bool
    ) -> Iterable[Splice]:
        if tracked:
            return tracked_splices(self._root, edited)
        return super()._splices(source, edited, tracked)


class _Setting(NamedTuple):
    """What the elements around some text say of it."""

    properties: dict[str, str]
    link: Element | None = None
    shows_target: bool = False
    tags: tuple[str, str] = ("", "")


class _Reader:
    def __init__(self, body: Element, styles: Styles, outline: Outline) -> None:
        self._body, self._styles, self._outline = body, styles, outline
        self._ranges: dict[tuple[str, str], None] = {}  # those that are open, in order
        self._fixed: dict[tuple[str, str], str] = {}  # likewise, with the kind of their text
        self._mark: Element | None = None
        self._ended = {end.get("name") for end in body.iter("annotation-end")}
        regions = body.all("tracked-changes/changed-region")
        self._reformatted = {r.get("id") for r in regions if r.find("format-change") is not None}

    def blocks(self, parent: Element, kind: str) -> Iterator[Block]:
        for element in parent.all("*"):
            if element.tag in ("p", "h"):
                yield from self._paragraph(element, kind, parent is self._body)
            elif not self._follow_range(element) and element.tag not in _UNREAD:
                yield from self.blocks(element, kind or _kind_of(element))

    def _paragraph(self, element: Element, kind: str, in_body: bool) -> Iterator[Block]:
        style, inner = element.get("style-name"), list[Element]()
        setting = _Setting(self._styles.direct("paragraph", style))
        nodes = list(self._nodes(element, setting, inner))
        own = self._styles.kind_of("paragraph", style, is_heading=element.tag == "h")
        own = self._outline.kind_of("".join(node.text for node in nodes), kind or own, in_body)
        slots = (Node(place, place) for place in (element.first, element.last))
        yield Block(_CONTENT, [next(slots), *nodes, next(slots)], own)
        for frame in inner:
            yield from self.blocks(frame, kind or _kind_of(frame))

    def _nodes(self, parent: Element, setting: _Setting, inner: list[Element]) -> Iterator[Node]:
        """Yield the text inside an element, and add to `inner` what has paragraphs of its own."""
        for item in parent.contents():
            if not isinstance(item, Element):
                yield from self._text(item.start, item.end, _SPACES.sub(" ", item.text), setting)
            elif item.tag == "s":
                yield from self._text(item.start, item.end, " ", setting)
            elif item.tag in ("tab", "line-break"):
                yield from line_break(item.start, item.end, setting.tags)
            elif item.tag in _CONTAINERS:
                yield from self._nodes(item, self._within(item, setting), inner)
            elif self._follow_range(item):
                continue
            elif item.tag in _UNREAD or item.tag in _PICTURES or _SHAPE.fullmatch(item.tag):
                self._mark = item
                inner += [item] * (item.tag not in _UNREAD)
            elif words := " ".join(item.words().split()):
                yield Node(item.start, item.end, words, Format(FIELDS))

    def _text(self, start: int, end: int, text: str, setting: _Setting) -> Iterator[Node]:
        if setting.properties.get("display") == "none":
            self._mark = Element("hidden")
            return
        sign, emphases = self._styles.formatting(setting.properties)
        fixed = next(iter(self._fixed.values()), FIELDS if setting.shows_target else sign)
        apart = self._mark, next(reversed(self._ranges), None)
        form = Format(fixed, emphases, setting.link, len(self._ranges), apart)
        yield Node(start, end, text, form, setting.tags)

    def _within(self, element: Element, setting: _Setting) -> _Setting:
        tags = setting.tags[0] + element.opening, element.closing + setting.tags[1]
        if element.tag == "a":
            shows_target = bool(ADDRESS.fullmatch(element.words()))
            return setting._replace(link=element, shows_target=shows_target, tags=tags)
        if element.tag == "span":
            properties = self._styles.of_span(element.get("style-name"))
            return setting._replace(properties=setting.properties | properties, tags=tags)
        return setting._replace(tags=("", ""))  # since it cannot be closed and opened again

    def _follow_range(self, element: Element) -> bool:
        """Note where a bookmark, comment, citation or tracked change starts or ends, if it does."""
        if not (mark := _RANGE.fullmatch(element.tag)) or element.tag == "change":
            return False
        name = element.get("name") or element.get("change-id") or ""
        key = mark[1], "" if mark[1] == "fieldmark" else name  # whose end has no name
        if mark[2] == "-end":
            self._ranges.pop(key, None)
            self._fixed.pop(key, None)
        elif mark[2] and mark[1] == "change" and name not in self._reformatted:
            self._fixed[key] = _INSERTED
        elif mark[2] and (mark[1] == "fieldmark" or _CITATION.search(name)):
            self._fixed[key] = FIELDS
        elif mark[2] or (mark[1] == "annotation" and name in self._ended):
            self._ranges[key] = None
        return True


def _kind_of(element: Element) -> str:
    """Return the kind of the paragraphs inside an element, if they are all skipped."""
    tag = element.tag
    if tag == "bibliography" or (tag == "section" and _CITATION.search(element.get("name", ""))):
        return BIBLIOGRAPHY
    if tag == "table-of-content" or tag.endswith("-index"):
        return CONTENTS
    if element.get("protected") == "true":
        return LOCKED
    if element.get("value-type", "string") != "string" or element.get("formula"):
        return FIELDS
    return _SHAPES if _SHAPE.fullmatch(tag) else ""  # LibreOffice tracks no changes in a shape
