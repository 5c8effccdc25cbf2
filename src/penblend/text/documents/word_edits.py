"""Changing the text of a Word document's runs, either in place or as tracked changes."""

import re
from collections.abc import Iterable, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count
from typing import Any

from penblend.text.differences import Difference
from penblend.text.documents.paragraphs import AUTHOR, edits_by_node

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_INSERTIONS = {f"{W}ins", f"{W}moveTo"}
_ID = re.compile(r"[0-9]{1,10}")
_NO_BREAK_HYPHEN = "\u2011"


def text_of(node: Any) -> str:
    """Return what a node reads as, on one line. A tab or a break reads as a space."""
    if node.tag.endswith("}t"):
        return (node.text or "").replace("\n", " ").replace("\r", " ")
    return _NO_BREAK_HYPHEN if node.tag == f"{W}noBreakHyphen" else " "


class Edits:
    """Writes new words in place, but never inside another author's tracked insertion."""

    def __init__(self, root: Any) -> None:
        ids = (int(value) for value in root.xpath("//@w:id") if _ID.fullmatch(value))
        self._ids = count(max(ids, default=0) + 1)  # which nothing else in the document has

    def replace_text(self, nodes: Sequence[Any], text: str) -> None:
        for number, edits in reversed(edits_by_node(list(map(text_of, nodes)), text).items()):
            self._replace(nodes[number], edits)

    def _replace(self, node: Any, edits: Iterable[Difference]) -> None:
        run, edits = node.getparent(), [edit for edit in edits if edit.kind != "removed"]
        if run.getparent().tag in _INSERTIONS:
            self._cut(node, edits)
        else:
            text = "".join(edit.text for edit in edits)
            run.replace(node, _holding(node.makeelement(f"{W}t"), text))

    def _cut(self, node: Any, edits: Iterable[Difference]) -> None:
        """Cut the node's run in two, and put a run for each edit in the node's place."""
        run = node.getparent()
        following = self._run_like(run, list(node.itersiblings()))
        pieces = []
        for kind, text in edits:
            content = node
            if node.tag == f"{W}t" or kind == "added":
                content = _holding(
                    run.makeelement(W + ("delText" if kind == "removed" else "t")), text
                )
            pieces.append((kind, self._marked(kind, self._run_like(run, [content]))))
        if node.getparent() is run:
            run.remove(node)
        for _, piece in reversed([*pieces, ("kept", following)]):
            run.addnext(piece)
        for kind, piece in reversed(pieces):
            if kind == "added":
                self._lift(piece)
        for remainder in run, following:
            if all(child.tag == f"{W}rPr" for child in remainder):
                _remove(remainder)

    def _run_like(self, run: Any, children: list[Any]) -> Any:
        twin = run.makeelement(run.tag, run.attrib)
        twin.extend([*map(deepcopy, run.iterfind(f"{W}rPr")), *children])
        for change in twin.iterfind(f"{W}rPr//*[@{W}id]"):
            change.set(f"{W}id", str(next(self._ids)))
        return twin

    def _marked(self, kind: str, run: Any) -> Any:
        return run

    def _lift(self, piece: Any) -> None:
        """Move new words out of another author's insertion, which is cut in two."""
        while (parent := piece.getparent()).tag in _INSERTIONS:
            rest = parent.makeelement(parent.tag, {**parent.attrib, f"{W}id": str(next(self._ids))})
            rest.extend(list(piece.itersiblings()))
            if len(rest):
                parent.addnext(rest)
            parent.addnext(piece)


class Revisions(Edits):
    """Writes each edit as a tracked change."""

    def __init__(self, root: Any) -> None:
        super().__init__(root)
        self._date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def _replace(self, node: Any, edits: Iterable[Difference]) -> None:
        self._cut(node, edits)

    def _marked(self, kind: str, run: Any) -> Any:
        if kind == "kept":
            return run
        attributes = {"id": str(next(self._ids)), "author": AUTHOR, "date": self._date}
        tag = W + ("ins" if kind == "added" else "del")
        revision = run.makeelement(tag, {W + name: value for name, value in attributes.items()})
        revision.append(run)
        return revision


def _holding(node: Any, text: str) -> Any:
    node.text = text
    node.set(_SPACE, "preserve")
    return node


def _remove(run: Any) -> None:
    """Remove an empty run, and another author's insertion if it was all that it held."""
    parent = run.getparent()
    parent.remove(run)
    if parent.tag in _INSERTIONS and not len(parent):
        _remove(parent)
