"""An .eml file, of which only the bodies change.

The standard library would write every part again in its own way, so each new body is spliced into
the file's bytes.
"""

import base64
import binascii
import codecs
import io
import re
from collections.abc import Iterator, Sequence
from email import message_from_string
from email.errors import HeaderParseError
from email.header import decode_header, make_header
from email.message import Message
from email.utils import parseaddr
from functools import partial
from pathlib import Path
from typing import NamedTuple

from penblend.errors import PenblendError
from penblend.text.documents.html import html_passages
from penblend.text.documents.mail_bodies import OWN, HtmlBody, body_roles
from penblend.text.documents.passages import Passage, Reading
from penblend.text.documents.plain import mail_passages
from penblend.text.files import decoding, detected_encoding, opened
from penblend.text.sentences import Span, spliced

MAIL = ".eml"

_BYTES = "latin-1"  # in which each character is one byte
_SEALED = {"multipart/signed", "multipart/encrypted", "application/pkcs7-mime"}
_CONTENT_HEADERS = re.compile(r"(?im)^Content-(?:Type|Transfer-Encoding):.*\n(?:[ \t].*\n)*")


class Body(NamedTuple):
    """It is a part of plain text or HTML. Its passages spell its text."""

    part: Message
    charset: str
    passages: list[Passage]
    headers: Span  # in the file, as far as the blank line
    content: Span


class Mail:
    def __init__(self, path: Path, encoding: str | None, how: Reading) -> None:
        """`encoding` is for a body that declares none."""
        with opened(path) as file:
            self._source = file.read().decode(_BYTES)
        self._newline = "\r\n" if "\r\n" in self._source[:1000] else "\n"
        start = len(self._source) - len(
            self._source.lstrip(codecs.BOM_UTF8.decode(_BYTES) + "\r\n")
        )
        try:
            self._mail = message_from_string(self._source[start:])
            if any(part.get_content_type() in _SEALED for part, _ in _parts(self._mail)):
                raise PenblendError(f"{path} is signed or encrypted, so it cannot be changed.")
            how.title = " ".join(_decoded(self._mail.get("Subject", "")).split())
            self.bodies = list(self._bodies(start, encoding, str(path), how))
        except PenblendError:
            raise
        except (RecursionError, ValueError, AssertionError):  # the last is of html.parser
            raise PenblendError(f"{path} is a damaged mail. Save it again.") from None
        if not self.bodies:
            raise PenblendError(f"{path} has no mail headers, or no text below them.")

    def rewritten(self, texts: Sequence[str]) -> bytes:
        """Spell the file with a text for each body."""
        edits: dict[Span, str] = {}
        for body, text in zip(self.bodies, texts, strict=True):
            if text != "".join(passage.source for passage in body.passages):
                edits |= self._edits(body, text)
        return spliced(self._source, list(edits), list(edits.values())).encode(_BYTES)

    def _bodies(
        self, position: int, encoding: str | None, name: str, how: Reading
    ) -> Iterator[Body]:
        sender = _decoded(parseaddr(self._mail.get("From", ""))[0])
        read_html = partial(_html_passages, how=how)
        for part, is_body in _parts(self._mail) if self._mail.keys() else ():
            if part.is_multipart() or not (payload := str(part.get_payload())):
                continue
            headers, content = self._placed(payload, position, part is self._mail)
            position = content[1]
            if is_body:
                with decoding(name, charset := charset_of(part, encoding, name)):
                    text = content_of(part).decode(charset)
                read = read_html if part.get_content_subtype() == "html" else _text_passages
                yield Body(part, charset, list(read(text, sender)), headers, content)

    def _placed(self, payload: str, position: int, is_whole: bool) -> tuple[Span, Span]:
        """Find the next part that has this content below a blank line, and find its headers."""
        source = self._source
        for blank in re.compile(r"\n(?=(\r?\n))").finditer(source, position):
            if source.startswith(payload, start := blank.end(1)):
                boundary = source.rfind("\n--", position, blank.end())
                first = position if is_whole else source.index("\n", boundary + 1) + 1
                return (first, blank.end()), (start, start + len(payload))
        raise ValueError

    def _edits(self, body: Body, text: str) -> dict[Span, str]:
        """Encode a body as it was encoded, or if that cannot hold the text, relabel it as UTF-8."""
        part, edits = body.part, {}
        transfer = part.get("Content-Transfer-Encoding", "7bit").strip().lower()
        content = text.encode(body.charset, "replace")
        is_too_wide = transfer == "7bit" and content_of(part).isascii() and not content.isascii()
        if content.decode(body.charset) != text or is_too_wide:
            content, transfer = text.encode(), "quoted-printable"
            part.set_param("charset", "utf-8")
            added = [
                f"Content-Type: {part['Content-Type']}",
                f"Content-Transfer-Encoding: {transfer}",
            ]
            added += ["MIME-Version: 1.0"] * (part is self._mail and "MIME-Version" not in part)
            others = _CONTENT_HEADERS.sub("", self._source[slice(*body.headers)])
            edits[body.headers] = others + "".join(line + self._newline for line in added)
        if transfer == "base64":
            old = str(part.get_payload())
            lines = base64.encodebytes(content).decode().split()
            return edits | {body.content: self._newline.join(lines) + old[len(old.rstrip()) :]}
        if transfer == "quoted-printable":
            lines = [binascii.b2a_qp(line).decode() for line in re.split(rb"\r?\n", content)]
            return edits | {body.content: "\n".join(lines).replace("\n", self._newline)}
        return edits | {body.content: content.decode(_BYTES)}


def content_of(part: Message) -> bytes:
    """Undo a part's transfer encoding."""
    content = part.get_payload(decode=True)
    return content if isinstance(content, bytes) else b""


def charset_of(part: Message, encoding: str | None, name: str) -> str:
    return part.get_content_charset() or encoding or detected_encoding(content_of(part), name)


def _parts(part: Message, is_own: bool = True) -> Iterator[tuple[Message, bool]]:
    """Yield every part in order, and whether it is text that is no attachment, nor inside one."""
    is_own = is_own and part.get_content_disposition() != "attachment" and not part.get_filename()
    yield part, is_own and part.get_content_type() in ("text/plain", "text/html")
    for inner in part.get_payload() if part.is_multipart() else ():
        if isinstance(inner, Message):
            yield from _parts(inner, is_own and part.get_content_maintype() == "multipart")


def _decoded(header: str) -> str:
    try:
        return str(make_header(decode_header(header)))
    except (LookupError, ValueError, HeaderParseError):  # a sender and a subject are only hints
        return ""


def _text_passages(text: str, sender: str) -> Iterator[Passage]:
    lines = list(io.StringIO(text, newline=""))
    return mail_passages(lines, body_roles(lines, sender))


def _html_passages(source: str, sender: str, how: Reading) -> Iterator[Passage]:
    body, position = HtmlBody(source), 0
    roles, last = body_roles(body.lines, sender), None
    for passage in html_passages(source, how):
        starts = (position + start for start, _, run in passage.runs if run.text.strip())
        role = next((r for start in starts if (r := roles[body.line_at(start)]) not in OWN), None)
        yield (
            Passage(passage.source, skipped=[role.value] * (role is not last)) if role else passage
        )
        position, last = position + len(passage.source), role
