"""Writing edits into an .odt file as tracked changes.

The text has the new words and a mark for each change. A list at its start has the removed words.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import count

from penblend.text.differences import Difference
from penblend.text.documents.paragraphs import AUTHOR
from penblend.text.documents.placed_xml import Element
from penblend.text.documents.splicing import Node, Splice, spelled, splice_of

_NAMESPACES = {
    "text": "urn:oasis:names:tc:opendocument:xmlns:text:1.0",
    "office": "urn:oasis:names:tc:opendocument:xmlns:office:1.0",
    "dc": "http://purl.org/dc/elements/1.1/",
}
_REGION = (
    '<text:changed-region xml:id="{id}" text:id="{id}"><text:{kind}><office:change-info>'
    "<dc:creator>{author}</dc:creator><dc:date>{date}</dc:date></office:change-info>"
    "{removed}</text:{kind}></text:changed-region>"
)
_INSERTION = '<text:change-start text:change-id="{0}"/>{1}<text:change-end text:change-id="{0}"/>'


def tracked_splices(
    root: Element, edited: Sequence[tuple[Node, list[Difference]]]
) -> Iterator[Splice]:
    taken = {element.get("id") for element in root.iter()}
    ids = (name for number in count(1) if (name := f"ct{number}") not in taken)
    date, regions = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"), []

    def marked(node: Node, edit: Difference) -> str:
        if edit.kind == "kept":
            return spelled(root.source, node, edit)
        name, words = next(ids), spelled(root.source, node, edit._replace(kind="kept"))
        if edit.kind == "added":
            kind, removed = "insertion", ""
            mark = _INSERTION.format(name, spelled(root.source, node, edit))
        else:
            kind, removed = "deletion", f"<text:p>{node.enclosing(_spaced(words))}</text:p>"
            mark = f'<text:change text:change-id="{name}"/>'
        regions.append(
            _REGION.format(id=name, kind=kind, author=AUTHOR, date=date, removed=removed)
        )
        return mark

    for node, edits in edited:
        yield splice_of(node, "".join(marked(node, edit) for edit in edits))
    yield _listed(root.child("body/text"), "".join(regions))
    for prefix, address in _NAMESPACES.items():
        if f"xmlns:{prefix}=" not in root.opening:
            yield Splice(root.first - 1, root.first - 1, f' xmlns:{prefix}="{address}"')


def _spaced(spelling: str) -> str:
    """Keep a space at the start of a paragraph, where a bare one would be dropped."""
    bare = spelling.lstrip(" \t\r\n")
    return "<text:s/>" * (bare != spelling) + bare


def _listed(body: Element, regions: str) -> Splice:
    """Add the regions to the list of changes, which may be empty or missing."""
    for listing in body.all("tracked-changes"):
        if listing.closing:
            return Splice(listing.last, listing.last, regions)
        name = listing.opening[1:-2].split()[0]
        return Splice(listing.end - 2, listing.end, f">{regions}</{name}>")
    opening = '<text:tracked-changes text:track-changes="false">'  # so that it records no more
    return Splice(body.first, body.first, f"{opening}{regions}</text:tracked-changes>")
