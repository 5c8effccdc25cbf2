"""Which text of a Word document is emphasised, and which is code, a field or otherwise fixed."""

import re
from collections import Counter
from itertools import groupby
from typing import Any, NamedTuple

from penblend.text.documents.passages import BIBLIOGRAPHY, HEADINGS, UNTRANSLATED
from penblend.text.documents.word_edits import W

BREAKS = {f"{W}tab", f"{W}br", f"{W}cr"}

_CODE, _FIELDS = "paragraphs of code", "fields, such as the entries of a bibliography"
_STYLES = {  # These match a style's id or name, or those of a style that it is based on.
    HEADINGS: re.compile(r"^(?:heading|title|subtitle|toc)", re.IGNORECASE),
    _CODE: re.compile(r"(?:\bcode|Code)(?![a-z])|(?i:verbatim|preformatted|^macro|codeblock)"),
    BIBLIOGRAPHY: re.compile(r"bibliography|^references?$", re.IGNORECASE),
    UNTRANSLATED: re.compile(r"(?:not?|n't).?translat|^tw4win", re.IGNORECASE),
}
_MONOSPACED = re.compile(r"courier|consolas|menlo|monaco|\b(?:mono|code|console)\b", re.IGNORECASE)
_FIXED_CONTROL = re.compile(r"citation|bibliograph|contents|dataBinding|showingPlcHdr", re.I)
_EMPHASES = {"b", "i", "u", "strike", "color", "highlight", "vertAlign", "rStyle", "smallCaps"}
_MARKS = {f"{W}{name}" for name in ("footnoteReference", "endnoteReference", "drawing", "sym")}
_OFF = {"0", "false", "off", "none", "auto", "baseline", "000000"}
_USUAL_SHARE = 0.9  # a font that this much of a document has is no sign of code


class Format(NamedTuple):
    fixed: str = ""  # the kind of text that it is, if it cannot change
    emphases: frozenset[tuple[str, str]] = frozenset()
    link: Any = None
    apart: Any = None  # a break, or the last mark or picture before it, so that none is crossed

    @property
    def depth(self) -> int:
        return len(self.emphases) + (self.link is not None)


class Formats:
    """`nodes` has each paragraph's text and breaks, with their formats."""

    def __init__(self, document: Any) -> None:
        body = document.element.body
        self._styles = {style.get(f"{W}styleId"): style for style in document.styles.element}
        signs: Counter[str] = Counter()
        for node in body.iter(f"{W}t"):
            signs[_direct_sign(node.getparent())] += len(node.text or "")
        self._usual = {sign for sign in signs if signs[sign] >= _USUAL_SHARE * signs.total()}
        self.nodes: dict[Any, list[tuple[Format, Any]]] = {p: [] for p in body.iter(f"{W}p")}
        self.crossed: set[Any] = set()  # paragraphs that start or end inside a field
        fields, mark = 0, None
        for paragraph, nodes in self.nodes.items():
            before = fields
            for node in paragraph.iter(
                "{*}t", *BREAKS, f"{W}fldChar", f"{W}noBreakHyphen", *_MARKS
            ):
                around = [*node.iterancestors()]
                # A text box has paragraphs of its own, and a tab stop is no tab.
                if next(node.iterancestors(f"{W}p")) is not paragraph or around[0].tag[-2:] != "}r":
                    continue
                if node.tag == f"{W}fldChar":
                    fields += {"begin": 1, "end": -1}.get(node.get(f"{W}fldCharType"), 0)
                    fields = max(fields, 0)
                if node.tag in _MARKS or node.tag == f"{W}fldChar" or _is_unseen(around):
                    mark = node
                elif node.text or node.tag != f"{W}t":
                    nodes.append((self._format(node, around, fields > 0, mark), node))
            if before or fields:
                self.crossed.add(paragraph)

    def stretches(self, paragraph: Any) -> list[tuple[Format, list[Any]]]:
        """Group a paragraph's nodes that follow each other in one format."""
        groups = groupby(self.nodes[paragraph], key=lambda pair: pair[0])
        return [(form, [node for _, node in pairs]) for form, pairs in groups]

    def kind_of(self, paragraph: Any) -> str:
        """Return the kind of a paragraph that is skipped, or nothing if it has prose."""
        kinds = [form.fixed for form, node in self.nodes[paragraph] if (node.text or "").strip()]
        return self._kind_of_style(paragraph.style) or (kinds[0] if kinds and all(kinds) else "")

    def _kind_of_style(self, name: str | None) -> str:
        names: list[str] = []
        while name and name not in names:
            style = self._styles.get(name)
            names += [name, (style is not None and style.name_val) or ""]
            name = None if style is None else style.basedOn_val
        return next((kind for kind, sign in _STYLES.items() if any(map(sign.search, names))), "")

    def _format(self, node: Any, around: list[Any], in_field: bool, mark: Any) -> Format:
        run, tags = around[0], {element.tag: element for element in around}
        controls = (e for a in around if a.tag == f"{W}sdt" for e in a.iterfind(f"{W}sdtPr//*"))
        if (
            in_field
            or run.tag != f"{W}r"  # a formula's
            or f"{W}fldSimple" in tags
            or any(_FIXED_CONTROL.search(e.tag + e.get(f"{W}val", "")) for e in controls)
        ):
            return Format(_FIELDS)
        sign = "" if _direct_sign(run) in self._usual else _direct_sign(run)
        style, link = self._kind_of_style(run.style), tags.get(f"{W}hyperlink")
        if fixed := sign or (style if style != HEADINGS else ""):
            return Format(fixed)
        if link is not None and re.fullmatch(r"\S+[./@]\S+", link.text):
            return Format(_FIELDS)  # a link that shows its target
        emphases = frozenset(item for item in _properties(run).items() if item[0] in _EMPHASES)
        return Format("", emphases, link, node if node.tag in BREAKS else mark)


def _properties(run: Any) -> dict[str, str]:
    """Return the direct formatting that is switched on."""
    values = ((e.tag.removeprefix(W), e.get(f"{W}val", "")) for e in run.iterfind(f"{W}rPr/*"))
    return {name: value for name, value in values if value not in _OFF}


def _direct_sign(run: Any) -> str:
    fonts = run.find(f"{W}rPr/{W}rFonts")
    if fonts is not None and _MONOSPACED.search(fonts.get(f"{W}ascii", "")):
        return _CODE
    return UNTRANSLATED if "noProof" in _properties(run) else ""


def _is_unseen(around: list[Any]) -> bool:
    """Say whether a node is hidden, deleted or moved away, or is a ruby reading."""
    gone = any(element.tag in (f"{W}del", f"{W}moveFrom", f"{W}rt") for element in around)
    return gone or "vanish" in _properties(around[0])
