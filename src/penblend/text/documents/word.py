"""The paragraphs of a .docx file, in tables too. Fields, code and formatting stay."""

import io
import re
from collections import Counter
from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from penblend.errors import PenblendError
from penblend.text.documents.archives import Archive
from penblend.text.documents.limits import TOO_DEEP
from penblend.text.documents.paragraphs import (
    MARGINS,
    Format,
    Outline,
    Paragraph,
    Stretch,
    ZippedDocument,
    stretches_of,
)
from penblend.text.documents.paragraphs import SEAM as SEAM
from penblend.text.documents.passages import NOTES, Reading
from penblend.text.documents.word_edits import Edits, Revisions, W, text_of
from penblend.text.documents.word_formats import Formats

_ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
_REFUSAL = "is not a readable .docx file. If it has a password, save it without."


@dataclass
class WordParagraph(Paragraph):
    untracked: Edits
    copies: list["WordParagraph"] = field(default_factory=list)  # kept for older programs
    is_edited: bool = False

    def respell(self, line: str, revisions: Revisions | None) -> None:
        """Take the respelled passages' line, as tracked changes if there are `revisions`."""
        # From the end, since an edit moves all that follows it in its run or insertion.
        for nodes, text in reversed(list(self.changes(line))):
            (revisions or self.untracked).replace_text(nodes, text)
            self.is_edited = True
        for copy in self.copies:
            copy.respell(line, revisions)


class WordDocument(ZippedDocument):
    tracks_changes = True
    paragraphs: list[WordParagraph]

    def __init__(self, file: Path | IO[bytes], how: Reading | None = None) -> None:
        self._archive = Archive(file, _REFUSAL)
        self._slots: list[Any] = []  # empty text, where new words may go outside a link or field
        with self._archive.reading():
            self._document = _opened(self._archive.content)
            self.root = self._document.element
            notes = self.root.iter(f"{W}footnoteReference", f"{W}endnoteReference")
            self.skipped = [NOTES for _ in notes] + [
                MARGINS
                for part in self._document.part.package.iter_parts()
                if re.search(r"(header|footer)\+xml", part.content_type) and b"</w:t>" in part.blob
            ]
            self.paragraphs = self._paragraphs(Outline(how or Reading()))

    def rewritten(self, lines: Iterable[str], tracked: bool) -> bytes:
        revisions = Revisions(self.root) if tracked else None
        for paragraph, line in zip(self.paragraphs, lines, strict=True):
            paragraph.respell(line, revisions)
        return self.to_bytes()

    def to_bytes(self) -> bytes:
        for slot in self._slots:
            if slot.getparent() is not None and not "".join(slot.itertext()):
                slot.getparent().remove(slot)
        part = self._document.part
        is_edited = any(paragraph.is_edited for paragraph in self.paragraphs)
        return self._archive.with_parts({part.partname.membername: part.blob} if is_edited else {})

    def _paragraphs(self, outline: Outline) -> list[WordParagraph]:
        formats, untracked = Formats(self._document), Edits(self.root)
        originals, found = _originals(self.root, formats), dict[Any, WordParagraph]()
        for number, (element, nodes) in enumerate(formats.nodes.items(), 1):
            text = "".join(text_of(node) for _, node in nodes)
            in_body = element.getparent().tag == f"{W}body"
            kind = outline.kind_of(text, formats.kind_of(element), in_body)
            if kind and text.strip() and element not in originals:
                self.skipped.append(kind)
            elif not kind:
                parts = self._with_slots(element, stretches_of(nodes), element in formats.crossed)
                texts = ["".join(map(text_of, stretch)) for _, stretch in parts]
                found[element] = WordParagraph(number, parts, texts, untracked)
        for copy, original in originals.items():
            if copy in found and original in found:
                found[original].copies.append(found.pop(copy))
        return list(found.values())

    def _with_slots(
        self, paragraph: Any, stretches: list[Stretch], in_field: bool
    ) -> list[Stretch]:
        """Add empty text at the ends of each line, if any of it is emphasised or fixed."""
        if in_field or not any(form.depth or form.fixed for form, _ in stretches):
            return stretches
        plain = (s for s in stretches if not (s[0].emphases or s[0].fixed or s[0].link is not None))
        model = next((nodes[0] for _, nodes in plain), None)
        first, last = (paragraph.add_r() for _ in range(2))
        paragraph.insert(paragraph.find(f"{W}pPr") is not None, first)
        for run in first, last:
            if model is not None and model.getparent().rPr is not None:
                run.append(deepcopy(model.getparent().rPr))
        slotted = [(Format(), [first.add_t("")])]
        for form, nodes in stretches:
            if form.is_break:
                before, after = (first.makeelement(f"{W}t") for _ in range(2))
                nodes[0].addprevious(before)
                nodes[0].addnext(after)
                self._slots += [before, after]
                slotted += [(Format(), [before]), (form, nodes), (Format(), [after])]
            else:
                slotted.append((form, nodes))
        self._slots += [first, last]
        return [*slotted, (Format(), [last.add_t("")])]


def _opened(content: bytes) -> Any:
    import docx

    try:
        return docx.Document(io.BytesIO(content))
    except SyntaxError as error:  # lxml's
        if "Excessive depth" in str(error):
            raise PenblendError(TOO_DEEP) from None
        raise


def _originals(root: Any, formats: Formats) -> dict[Any, Any]:
    """Map each paragraph that only repeats another to that one. Word stores a text box twice."""

    def wording(paragraph: Any) -> tuple[Any, ...]:
        stretches = stretches_of(formats.nodes[paragraph])
        return tuple((f.fixed, f.emphases, "".join(map(text_of, nodes))) for f, nodes in stretches)

    originals: dict[Any, Any] = {}
    for alternatives in reversed(list(root.iter(_ALTERNATIVES))):  # the innermost first
        first: dict[Any, Any] = {}
        for form in alternatives:
            seen = Counter[Any]()
            for paragraph in (p for p in form.iter(f"{W}p") if p not in originals):
                seen[words := wording(paragraph)] += 1
                if (original := first.setdefault((words, seen[words]), paragraph)) is not paragraph:
                    originals[paragraph] = original
    return originals
