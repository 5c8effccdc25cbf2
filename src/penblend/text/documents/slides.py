"""The paragraphs of a .pptx file: in shapes, tables and speaker's notes. Titles if asked."""

import posixpath
import re
from collections.abc import Iterator

from penblend.text.documents.archives import linked_part
from penblend.text.documents.paragraphs import (
    ADDRESS,
    CODE,
    FIELDS,
    FIXED_HEADINGS,
    LOCKED,
    MARGINS,
    MONOSPACED,
    Format,
    Outline,
)
from penblend.text.documents.passages import HEADINGS, UNTRANSLATED
from penblend.text.documents.placed_xml import Characters, Element
from penblend.text.documents.splicing import Block, Node, SplicedDocument, line_break

_PLACEHOLDERS = {
    **dict.fromkeys(["title", "ctrTitle", "subTitle"], HEADINGS),
    **dict.fromkeys(["hdr", "ftr", "dt", "sldNum"], MARGINS),
}
_UNREAD = {"chart": "charts", "diagramData": "diagrams"}  # by the kind of link from the slide
_EMPHASES = {"b", "i", "u", "strike", "baseline", "cap"}
_ON, _OFF = {"1", "true"}, {"0", "false", "none", "noStrike"}


class Presentation(SplicedDocument):
    refusal = "is not a readable .pptx file. If it has a password, save it without."

    def _blocks(self) -> Iterator[Block]:
        [index] = (part for kind, part in self._links("").values() if kind == "officeDocument")
        links, order = self._links(index), self._archive.xml(index).all("sldIdLst/sldId")
        read: set[str] = set()
        for slide in dict.fromkeys(links[entry.attrib["id"]][1] for entry in order):
            linked = self._links(slide).values()
            self.skipped += [_UNREAD[kind] for kind, _ in linked if kind in _UNREAD]
            for part in [slide, *(part for kind, part in linked if kind == "notesSlide")]:
                if part not in read:
                    read.add(part)
                    yield from self._blocks_of(part)

    def _blocks_of(self, part: str) -> Iterator[Block]:
        outline, found = Outline(self._how), _paragraphs(self._archive.xml(part), "")
        for paragraph, kind in sorted(
            found, key=lambda pair: pair[1] not in (HEADINGS, FIXED_HEADINGS)
        ):
            nodes = _nodes(paragraph)
            text = "".join(node.text for node in nodes)
            yield Block(part, nodes, outline.kind_of(text, kind, may_be_heading=False))

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """Return the kind and the target of each of a part's relationships, by its id."""
        folder, name = posixpath.split(part)
        if not self._archive.has(listing := posixpath.join(folder, "_rels", f"{name}.rels")):
            return {}
        links = (link.attrib for link in self._archive.xml(listing))
        return {
            link["Id"]: (posixpath.basename(link["Type"]), linked_part(part, link["Target"]))
            for link in links
        }


def _paragraphs(element: Element, kind: str) -> Iterator[tuple[Element, str]]:
    """Yield each paragraph with its kind, but not the copies that are kept for older programs."""
    if element.tag == "p":
        yield element, kind
    elif element.tag != "Fallback":
        if element.tag == "sp":
            locked = element.child("nvSpPr/*/spLocks").get("noTextEdit") in _ON
            kind = _PLACEHOLDERS.get(element.child("nvSpPr/*/ph").get("type", ""), LOCKED * locked)
            kind = FIXED_HEADINGS if locked and kind == HEADINGS else kind
        for child in element.all("*"):
            yield from _paragraphs(child, kind)


def _nodes(paragraph: Element) -> list[Node]:
    content = [child for child in paragraph.all("*") if child.tag not in ("pPr", "endParaRPr")]
    if not content:
        return []
    nodes = [Node(content[0].start, content[0].start)]
    for child in content:
        if child.tag == "br":
            nodes += line_break(child.start, child.end)
        elif child.tag == "r":
            nodes += (node for text in child.all("t") for node in _run(child, text))
        else:  # a field or a formula
            words = " ".join(child.words().split()) or "_"
            nodes.append(Node(child.start, child.end, words, Format(FIELDS)))
    return [*nodes, Node(content[-1].end, content[-1].end)]


def _run(run: Element, text: Element) -> Iterator[Node]:
    form = _format(run.child("rPr"), text.words())
    tags = run.source[run.start : text.first], run.source[text.last : run.end]
    for start, end, words in (c for c in text.contents() if isinstance(c, Characters)):
        if words == "\t":
            yield from line_break(start, end, tags)
        else:
            yield Node(start, end, re.sub(r"\r\n?|\n", " ", words), form, tags)


def _format(properties: Element, text: str) -> Format:
    emphases = {(k, v) for k, v in properties.items() if k in _EMPHASES and v not in _OFF}
    for name in "solidFill", "highlight":
        emphases |= {(name, colour.get("val", "")) for colour in properties.all(f"{name}/*")}
    link = next((tuple(link.items()) for link in properties.all("hlinkClick")), None)
    if link is not None and ADDRESS.fullmatch(text):
        return Format(FIELDS)
    is_code = MONOSPACED.search(properties.child("latin").get("typeface", ""))
    sign = CODE if is_code else UNTRANSLATED * (properties.get("noProof") in _ON)
    return Format(sign, frozenset(emphases), link)
