"""The passages of a file of plain or marked text."""

from penblend.text.documents.formats import marked_passages
from penblend.text.documents.plain import plain_passages
from penblend.text.files import read_lines


def file_passages(path, wrapped):
    if path.suffix == ".txt":
        return list(plain_passages(read_lines(path, verbatim=True), wrapped))
    return marked_passages(path, None)
