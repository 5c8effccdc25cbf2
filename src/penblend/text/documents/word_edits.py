"""Changing the text of a Word document's runs, either in place or as tracked changes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from copy import deepcopy
from datetime import UTC, datetime
from itertools import count
from typing import Any

from penblend.text.differences import Difference, placed_edits

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
AUTHOR = "penblend"

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_NO_BREAK_HYPHEN = "\u2011"


def text_of(node: Any) -> str:
    """Return what a node reads as, on one line. A tab or a break reads as a space."""
    if node.tag.endswith("}t"):
        return (node.text or "").replace("\n", " ").replace("\r", " ")
    return _NO_BREAK_HYPHEN if node.tag == f"{W}noBreakHyphen" else " "


class Revisions:
    """Writes tracked changes, with ids that nothing else in the document has."""

    def __init__(self, root: Any) -> None:
        ids = (int(value) for value in root.xpath("//@w:id") if value.isdigit())
        self._ids = count(max(ids, default=0) + 1)
        self._date = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def replace(self, node: Any, parts: Iterable[Difference]) -> None:
        """Cut the node's run in two, and put a run for each part in the node's place."""
        run = node.getparent()
        following = self._run_like(run, list(node.itersiblings()))
        pieces = []
        for kind, text in parts:
            content = node
            if node.tag == f"{W}t" or kind == "added":
                content = _holding(
                    run.makeelement(W + ("delText" if kind == "removed" else "t")), text
                )
            piece = self._run_like(run, [content])
            pieces.append(piece if kind == "kept" else self._revision(kind, piece))
        if node.getparent() is run:
            run.remove(node)
        for piece in reversed([*pieces, following]):
            run.addnext(piece)
        for piece in pieces:
            if piece.tag == f"{W}ins":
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

    def _revision(self, kind: str, run: Any) -> Any:
        attributes = {"id": str(next(self._ids)), "author": AUTHOR, "date": self._date}
        tag = W + ("ins" if kind == "added" else "del")
        revision = run.makeelement(tag, {W + name: value for name, value in attributes.items()})
        revision.append(run)
        return revision

    def _lift(self, insertion: Any) -> None:
        """Move an insertion out of another author's, since Word cannot nest them."""
        if (parent := insertion.getparent()).tag in (f"{W}ins", f"{W}moveTo"):
            rest = parent.makeelement(parent.tag, {**parent.attrib, f"{W}id": str(next(self._ids))})
            rest.extend(list(insertion.itersiblings()))
            parent.addnext(rest)
            parent.addnext(insertion)


def replace_text(nodes: Sequence[Any], text: str, revisions: Revisions | None) -> None:
    """Give these nodes a new text. Added words go in the node of the word before them."""
    texts = list(map(text_of, nodes))
    if (source := "".join(texts)) == text:
        return
    owners = [number for number, old in enumerate(texts) for _ in old] or [0]  # by character
    parts: list[list[Difference]] = [[] for _ in nodes]
    for kind, words, start, end in placed_edits(source, text):
        if kind == "added":
            parts[owners[max(start - 1, 0)]].append(Difference(kind, words))
        for owner, size in Counter(owners[start:end]).items():
            parts[owner].append(Difference(kind, source[start : (start := start + size)]))
    for node, edits in zip(nodes, parts, strict=True):
        if all(edit.kind == "kept" for edit in edits):
            continue
        if revisions:
            revisions.replace(node, edits)
        else:
            new = "".join(words for kind, words in edits if kind != "removed")
            node.getparent().replace(node, _holding(node.makeelement(f"{W}t"), new))


def _holding(node: Any, text: str) -> Any:
    node.text = text
    node.set(_SPACE, "preserve")
    return node


def _remove(run: Any) -> None:
    """Remove an empty run, and another author's insertion if it was all that it held."""
    parent = run.getparent()
    parent.remove(run)
    if parent.tag in (f"{W}ins", f"{W}moveTo") and not len(parent):
        parent.getparent().remove(parent)
