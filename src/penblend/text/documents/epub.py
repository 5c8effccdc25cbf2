"""The pages of an EPUB file, whose prose is found as in any HTML."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import IO

from penblend.text.documents.archives import linked_part
from penblend.text.documents.html import html_groups
from penblend.text.documents.paragraphs import FIELDS, Format
from penblend.text.documents.passages import CONTENTS, Placed, Reading
from penblend.text.documents.splicing import Block, Node, SplicedDocument

_CONTROL = re.compile(r"[\x00-\x1f]")


class Book(SplicedDocument):
    refusal = "is not a readable EPUB. It may be damaged, or locked by DRM."

    def __init__(
        self, file: Path | IO[bytes], how: Reading | None = None, respect_translate: bool = True
    ) -> None:
        self._respect_translate = respect_translate
        super().__init__(file, how)

    def _blocks(self) -> Iterator[Block]:
        for page in self._pages():
            source = self._archive.text(page)
            groups, skipped = html_groups(source, self._how, self._respect_translate)
            self.skipped += skipped
            for group in groups:
                if any(run.kind == "prose" and run.text.strip() for *_, run in group):
                    yield Block(page, list(_nodes(group)))

    def _pages(self) -> Iterator[str]:
        """Name the HTML files in reading order, but for a table of contents."""
        index = self._archive.xml("META-INF/container.xml").child(".//rootfile").attrib["full-path"]
        package = self._archive.xml(index)
        items = {item.attrib["id"]: item for item in package.all(".//item")}
        order = (items[reference.attrib["idref"]] for reference in package.all(".//itemref"))
        pages = (item.attrib["href"] for item in order if "html" in item.get("media-type", "html"))
        contents = package.child("guide/reference[@type='toc']").get("href", "")
        for page in dict.fromkeys(linked_part(index, target) for target in pages):
            if page == linked_part(index, contents):
                self.skipped.append(CONTENTS)
            else:
                yield page


def _nodes(group: list[Placed]) -> Iterator[Node]:
    """Yield a block's runs, in a new format after each tag. The end of a line is just a space."""
    stretches: list[list[Placed]] = []
    for before, placed in pairwise([group[0], *group]):
        if before.end == placed.start and _is_text(before) and _is_text(placed):
            stretches[-1].append(placed)
        else:
            stretches.append([placed])
    for stretch in stretches:
        form = Format(ranges=max(run.depth for *_, run in stretch), apart=stretch[0].start)
        for start, end, run in stretch:
            if run.kind == "atom":
                yield Node(start, end, run.text.strip("`"), Format(FIELDS))
            else:
                yield Node(start, end, _CONTROL.sub(" ", run.text) if start < end else "", form)


def _is_text(placed: Placed) -> bool:
    return placed.start < placed.end and placed.run.kind != "atom"
