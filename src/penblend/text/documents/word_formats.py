"""Which text of a Word document is emphasised, and which is code, a field or otherwise fixed."""

import re
from typing import Any

from penblend.text.documents.paragraphs import (
    ADDRESS,
    CODE,
    FIELDS,
    FIXED_HEADINGS,
    LOCKED,
    MONOSPACED,
    Format,
    kind_of_style,
    kind_of_texts,
    usual_signs,
)
from penblend.text.documents.passages import HEADINGS, UNTRANSLATED
from penblend.text.documents.word_edits import W

_BREAKS = {f"{W}tab", f"{W}br", f"{W}cr"}
# These match the properties of a content control, each as its tag and its value.
_FIXED_CONTROLS = {
    LOCKED: re.compile(r"\}lock\w*contentLocked", re.IGNORECASE),
    FIELDS: re.compile(
        r"citation|bibliograph|contents|dataBinding|showingPlcHdr|"
        r"\}(?:dropDownList|comboBox|date|checkbox)$",
        re.IGNORECASE,
    ),
}
_RANGES = {  # the tag that starts each kind, and the one that ends it
    f"{W}{name}Start": f"{W}{name}End" for name in ("bookmark", "commentRange", "perm")
}
_EMPHASES = {"b", "i", "u", "strike", "color", "highlight", "vertAlign", "rStyle", "smallCaps"}
_MARKS = {f"{W}{name}" for name in ("footnoteReference", "endnoteReference", "drawing", "sym")}
_OFF = {"0", "false", "off", "none", "auto", "baseline", "000000"}


class Formats:
    """`nodes` has each paragraph's text and breaks, with their formats."""

    def __init__(self, document: Any) -> None:
        body = document.element.body
        self._styles = {style.get(f"{W}styleId"): style for style in document.styles.element}
        self._usual = usual_signs(
            (_direct_sign(node.getparent()), node.text or "") for node in body.iter(f"{W}t")
        )
        self._ranges = _ranges(body)
        self._controls = {sdt: _kind_of_control(sdt) for sdt in body.iter(f"{W}sdt")}
        self.nodes: dict[Any, list[tuple[Format, Any]]] = {p: [] for p in body.iter(f"{W}p")}
        self.crossed: set[Any] = set()  # paragraphs that start or end inside a field
        fields, mark = 0, None
        for paragraph, nodes in self.nodes.items():
            before = fields
            for node in paragraph.iter(
                "{*}t", *_BREAKS, f"{W}fldChar", f"{W}noBreakHyphen", *_MARKS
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

    def kind_of(self, paragraph: Any) -> str:
        """Return the kind of a paragraph that is skipped, or nothing if it has prose."""
        texts = ((form, node.text or "") for form, node in self.nodes[paragraph])
        return self._kind_of_style(paragraph.style) or kind_of_texts(texts)

    def _kind_of_style(self, name: str | None) -> str:
        names: list[str] = []
        while name and name not in names:
            style = self._styles.get(name)
            names += [name, (style is not None and style.name_val) or ""]
            name = None if style is None else style.basedOn_val
        return kind_of_style(names)

    def _format(self, node: Any, around: list[Any], in_field: bool, mark: Any) -> Format:
        run, tags = around[0], {element.tag: element for element in around}
        controls = [element for element in around if element in self._controls]
        if kind := next(filter(None, map(self._controls.get, controls)), ""):
            return Format(kind)
        if in_field or run.tag != f"{W}r" or f"{W}fldSimple" in tags:  # or a formula's run
            return Format(FIELDS)
        sign = "" if _direct_sign(run) in self._usual else _direct_sign(run)
        style, link = self._kind_of_style(run.style), tags.get(f"{W}hyperlink")
        if fixed := sign or (style if style not in (HEADINGS, FIXED_HEADINGS) else ""):
            return Format(fixed)
        if link is not None and ADDRESS.fullmatch(link.text):
            return Format(FIELDS)
        if node.tag in _BREAKS:
            return Format(apart=node, is_break=True)
        emphases = frozenset(item for item in _properties(run).items() if item[0] in _EMPHASES)
        ranges, innermost = self._ranges[node]
        return Format("", emphases, link, ranges + len(controls), (mark, innermost, *controls))


def _ranges(body: Any) -> dict[Any, tuple[int, Any]]:
    """Count the bookmarks and comments that hold each node, and name the last of them to start."""
    found, started = {}, dict[tuple[str, str], None]()
    for node in body.iter(f"{W}t", f"{W}noBreakHyphen", *_RANGES, *_RANGES.values()):
        if node.tag in _RANGES:
            started[_RANGES[node.tag], node.get(f"{W}id")] = None
        elif node.tag in _RANGES.values():
            started.pop((node.tag, node.get(f"{W}id")), None)
        else:
            found[node] = len(started), next(reversed(started), None)
    return found


def _kind_of_control(control: Any) -> str:
    """Return the kind of a content control whose text cannot change."""
    properties = [e.tag + e.get(f"{W}val", "") for e in control.iterfind(f"{W}sdtPr//*")]
    return next((k for k, sign in _FIXED_CONTROLS.items() if any(map(sign.search, properties))), "")


def _properties(run: Any) -> dict[str, str]:
    """Return the direct formatting that is switched on."""
    values = ((e.tag.removeprefix(W), e.get(f"{W}val", "")) for e in run.iterfind(f"{W}rPr/*"))
    return {name: value for name, value in values if value not in _OFF}


def _direct_sign(run: Any) -> str:
    fonts = run.find(f"{W}rPr/{W}rFonts")
    if fonts is not None and MONOSPACED.search(fonts.get(f"{W}ascii", "")):
        return CODE
    return UNTRANSLATED if "noProof" in _properties(run) else ""


def _is_unseen(around: list[Any]) -> bool:
    """Say whether a node is hidden, deleted or moved away, or is a ruby reading."""
    gone = any(element.tag in (f"{W}del", f"{W}moveFrom", f"{W}rt") for element in around)
    return gone or "vanish" in _properties(around[0])
