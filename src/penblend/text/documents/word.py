"""The paragraphs of a .docx file, in tables too. Headings, fields, code and formatting stay."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from penblend.errors import PenblendError
from penblend.text.documents.limits import TOO_DEEP, check_unpacked_size, name_of
from penblend.text.documents.passages import (
    BIBLIOGRAPHY,
    BIBLIOGRAPHY_HEADING,
    HEADINGS,
    NOTES,
    Passage,
    Placed,
    atom,
    edge,
    passages_of,
)
from penblend.text.documents.word_edits import Revisions, W, replace_text, text_of
from penblend.text.documents.word_formats import BREAKS, Format, Formats
from penblend.text.runs import BREAK, Run

# A paragraph is read as one line of text, with this character wherever its formatting changes.
SEAM = "\x00"

_ALTERNATIVES = "{http://schemas.openxmlformats.org/markup-compatibility/2006}AlternateContent"
_MARKUP = re.compile(r"[\x00-\x08\x0a-\x1f\ufffe\uffff`]")


@dataclass
class WordParagraph:
    stretches: list[tuple[Format, list[Any]]]  # the nodes that follow each other in one format
    copies: list["WordParagraph"] = field(default_factory=list)  # kept for older programs

    @property
    def texts(self) -> list[str]:
        return ["".join(map(text_of, nodes)) for _, nodes in self.stretches]

    def passages(self) -> Iterator[Passage]:
        runs, start, texts = list[Placed](), 0, self.texts
        for (form, nodes), text in zip(self.stretches, texts, strict=True):
            if nodes[0].tag in BREAKS and not form.fixed:
                run = BREAK
            else:
                run = atom(text) if form.fixed and text.strip() else Run(text, depth=form.depth)
            runs.append(Placed(start, start + len(text), run) if text else edge(start))
            start += len(text) + len(SEAM)
        return passages_of(SEAM.join(texts) + "\n", [runs], _MARKUP)

    def respell(self, line: str, revisions: Revisions | None) -> None:
        """Take the respelled passages' line, as tracked changes if there are `revisions`."""
        for (_, nodes), text in zip(self.stretches, line.split(SEAM), strict=False):
            replace_text(nodes, text, revisions)
        for copy in self.copies:
            copy.respell(line, revisions)


class WordDocument:
    def __init__(self, file: Path | IO[bytes]) -> None:
        import docx

        try:
            check_unpacked_size(file)
            self._document = docx.Document(str(file) if isinstance(file, Path) else file)
        except PenblendError:
            raise
        except Exception as error:  # the library's, zipfile's and lxml's share no other class
            if "Excessive depth" in str(error):
                raise PenblendError(f"{name_of(file)}: {TOO_DEEP}") from None
            raise PenblendError(
                f"{name_of(file)} is not a readable .docx file. If it has a password, save it "
                "without."
            ) from None
        self.root = self._document.element
        self._slots: list[Any] = []  # empty text, where new words may go outside a link or field
        self.skipped = [
            NOTES for _ in self.root.iter(f"{W}footnoteReference", f"{W}endnoteReference")
        ]
        for part in self._document.part.package.iter_parts():
            if re.search(r"(header|footer)\+xml", part.content_type) and b"</w:t>" in part.blob:
                self.skipped.append("headers and footers")
        self.paragraphs = self._paragraphs()

    def to_bytes(self) -> bytes:
        for slot in self._slots:
            if slot.getparent() is not None and not "".join(slot.itertext()):
                slot.getparent().remove(slot)
        self._document.save(content := io.BytesIO())
        return content.getvalue()

    def _paragraphs(self) -> list[WordParagraph]:
        formats, in_bibliography = Formats(self._document), False
        originals, found = _originals(self.root, formats), dict[Any, WordParagraph]()
        for element, nodes in formats.nodes.items():
            text, kind = "".join(text_of(node) for _, node in nodes), formats.kind_of(element)
            named = bool(BIBLIOGRAPHY_HEADING.match(text))
            if kind == HEADINGS or (named and element.getparent().tag == f"{W}body"):
                in_bibliography, kind = named, HEADINGS
            elif in_bibliography:
                kind = BIBLIOGRAPHY
            if kind and text.strip() and element not in originals:
                self.skipped.append(kind)
            elif not kind:
                stretches = formats.stretches(element)
                found[element] = WordParagraph(
                    self._with_slots(element, stretches, element in formats.crossed)
                )
        for copy, original in originals.items():
            if copy in found and original in found:
                found[original].copies.append(found.pop(copy))
        return list(found.values())

    def _with_slots(
        self, paragraph: Any, stretches: list[tuple[Format, list[Any]]], in_field: bool
    ) -> list[tuple[Format, list[Any]]]:
        """Add empty text at the ends of each line, if any of it is emphasised or fixed."""
        if in_field or not any(form.depth or form.fixed for form, _ in stretches):
            return stretches
        plain = (nodes[0] for form, nodes in stretches if not (form.depth or form.fixed))
        model = next(plain, None)
        first, last = (paragraph.add_r() for _ in range(2))
        paragraph.insert(paragraph.find(f"{W}pPr") is not None, first)
        for run in first, last:
            if model is not None and model.getparent().rPr is not None:
                run.append(deepcopy(model.getparent().rPr))
        slotted = [(Format(), [first.add_t("")])]
        for form, nodes in stretches:
            if nodes[0].tag in BREAKS and not form.fixed:
                before, after = (first.makeelement(f"{W}t") for _ in range(2))
                nodes[0].addprevious(before)
                nodes[0].addnext(after)
                self._slots += [before, after]
                slotted += [(Format(), [before]), (form, nodes), (Format(), [after])]
            else:
                slotted.append((form, nodes))
        self._slots += [first, last]
        return [*slotted, (Format(), [last.add_t("")])]


def _originals(root: Any, formats: Formats) -> dict[Any, Any]:
    """Map each paragraph that only repeats another to that one. Word stores a text box twice."""

    def wording(paragraph: Any) -> tuple[tuple[str, int, str], ...]:
        stretches = formats.stretches(paragraph)
        return tuple((f.fixed, f.depth, "".join(map(text_of, nodes))) for f, nodes in stretches)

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
