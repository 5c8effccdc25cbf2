"""A zip file of XML parts. It is written back with only some of its parts changed."""

import codecs
import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import IO
from urllib.parse import unquote

from penblend.errors import PenblendError
from penblend.text.documents.limits import MEDIA, check_unpacked_size, name_of
from penblend.text.documents.placed_xml import Element, parsed

_DECLARATION = re.compile(rb"<\?xml[^>]*encoding\s*=\s*[\"']([\w.-]+)")
_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


class Archive:
    """`refusal` finishes the message about a file that cannot be read, after its name."""

    def __init__(self, file: Path | IO[bytes], refusal: str) -> None:
        self._name, self._refusal = name_of(file), refusal
        with self._refusing():
            check_unpacked_size(file)
            if not isinstance(file, Path):
                file.seek(0)
            self.content = file.read_bytes() if isinstance(file, Path) else file.read()
            self._zip = zipfile.ZipFile(io.BytesIO(self.content), metadata_encoding="utf-8")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Give whatever goes wrong with the parts as one line that names the file."""
        with self._refusing():
            try:
                yield
            except PenblendError as error:
                raise PenblendError(f"{self._name}: {error}") from None

    def has(self, part: str) -> bool:
        return part in self._zip.NameToInfo

    def text(self, part: str) -> str:
        if MEDIA.search(part):  # which the limit on text has not counted
            raise KeyError(part)
        content = self._zip.read(part)
        return content.decode(_encoding(content))

    def xml(self, part: str) -> Element:
        return parsed(self.text(part))

    def encoded(self, part: str, text: str) -> bytes:
        """Encode a part's new text as the part is encoded."""
        return text.encode(_encoding(self._zip.read(part)), "xmlcharrefreplace")

    def with_parts(self, changed: Mapping[str, bytes]) -> bytes:
        """Return the file with these parts. All keep their order, dates and kind of compression."""
        members = {member.filename: member for member in self._zip.infolist()}
        with self._refusing(), zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            archive.comment = self._zip.comment
            for part, member in members.items():
                archive.writestr(copy(member), changed.get(part) or self._zip.read(member))
        return content.getvalue()

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        try:
            yield
        except (PenblendError, MemoryError):
            raise
        except Exception:  # those of zipfile, its codecs and the XML parsers share no other class
            raise PenblendError(f"{self._name} {self._refusal}") from None


def linked_part(part: str, target: str) -> str:
    """Name the part that a link in another part leads to."""
    path = posixpath.join(posixpath.dirname(part), unquote(target))
    return posixpath.normpath(path).lstrip("/")


def _encoding(content: bytes) -> str:
    """Return the encoding that XML declares, by its byte-order mark or in its first line."""
    declared = _DECLARATION.match(content)
    return declared[1].decode() if declared else _MARKS.get(content[:2], "utf-8")
