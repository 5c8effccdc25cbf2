"""The paragraphs of a .docx file, in tables too. Headings, fields and all formatting stay."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from penblend.errors import PenblendError
from penblend.text.runs import BREAK, Run, shared_out

_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_HEADINGS = ("heading", "title", "subtitle", "toc")


class WordParagraph:
    def __init__(self, element: Any) -> None:
        self._nodes, self._runs, fields = [], [], 0
        for node in element.iter("{*}t", "{*}tab", "{*}br", "{*}cr", "{*}fldChar"):
            name = node.tag.rpartition("}")[2]
            if name == "fldChar":
                fields += ("begin" in node.values()) - ("end" in node.values())
            # A text box has paragraphs of its own, and a tab stop is no tab.
            elif next(node.iterancestors("{*}p")) is element and node.getparent().tag[-2:] == "}r":
                fixed = fields or node.prefix == "m" or [*node.iterancestors("{*}fldSimple")]
                run = Run(node.text or "", "atom" if fixed else "prose") if name == "t" else BREAK
                self._nodes.append(node)
                self._runs.append(run)
        self.text = "".join(run.text for run in self._runs)

    def respell(self, rewritten: str) -> bool:
        """False, with nothing changed, if that would alter a field or a formula."""
        if (texts := shared_out(self._runs, rewritten)) is None:
            return False
        for node, run, text in zip(self._nodes, self._runs, texts, strict=True):
            if text != run.text:
                node.text = text
                node.set(_SPACE, "preserve")
        return True


class WordDocument:
    def __init__(self, path: Path) -> None:
        import docx

        try:
            with path.open("rb") as file:
                self._document = docx.Document(file)
        except Exception:  # the library's, zipfile's and lxml's errors share no other class
            raise PenblendError(
                f"{path} is not a readable .docx file. If it has a password, save it without."
            ) from None
        self.paragraphs: Sequence[WordParagraph] = list(self._paragraphs())

    def _paragraphs(self) -> Iterator[WordParagraph]:
        styles = self._document.styles
        headings = {s.style_id for s in styles if (s.name or "").lower().startswith(_HEADINGS)}
        for element in self._document.element.body.iter("{*}p"):
            if element.prefix == "w" and element.style not in headings:
                yield WordParagraph(element)

    def to_bytes(self) -> bytes:
        self._document.save(content := io.BytesIO())
        return content.getvalue()
