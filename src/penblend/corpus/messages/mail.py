"""An mbox file, or a single mail such as an .eml file."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path

from penblend.corpus.messages.message import Message
from penblend.text.documents.mail import charset_of, content_of
from penblend.text.documents.mail_bodies import OWN, HtmlBody, Role, body_roles
from penblend.text.files import opened

_FROM_LINE = re.compile(rb"From(?: .*)?\n")
_DATED_FROM_LINE = re.compile(rb"From \S+ +\w{3},? .*\d:\d\d")  # From SENDER Mon Mar 3 10:00:00
_HEADERS = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+")
# The ">" that mbox adds, and spaces after a soft line break or a transfer encoding's name
_PADDING = re.compile(rb"\A>(?=>*From )|(?:(?<==)|(?<=-printable)|(?<=base64))[ \t]+$")
_ADDRESS = re.compile(r"<?([^\s<>\"]+@[^\s<>\"]+)>?\s*$")
_INLINE_TARGET = re.compile(r" ?<(?:https?|mailto|tel):[^<>\s]+>|\[(?:cid|image):[^][]*\]")
_SHARED_ADDRESS = re.compile(r"no-?reply|notifications?@")
# What mail programs call a label or a folder of spam, or of deleted mail
DISCARDED = re.compile(
    r"spam|junk(?: e-?mail)?|trash|bin|deleted(?: items| messages)?|papierkorb|corbeille|papelera"
    r"|cestino|lixeira|lixo|prullenbak|papperskorg(?:en)?|kosz|спам|корзина|ゴミ箱|迷惑メール",
    re.IGNORECASE,
)
# What the standard library raises for a bad header, charset or page
_MALFORMED = LookupError, ValueError, AttributeError, TypeError, AssertionError
_EXPUNGED = re.compile(r"\w{3}[89a-fA-F]")  # the bit of X-Mozilla-Status for a deleted mail


def is_mail(head: bytes) -> bool:
    """Recognise mail by its first bytes, since many mailboxes have no suffix."""
    head = re.sub(rb"\r\n?", b"\n", head.removeprefix(codecs.BOM_UTF8).lstrip())
    from_line = _FROM_LINE.match(head)
    headers = _HEADERS.match(head, from_line.end() if from_line else 0)
    fields = headers[0].lower() if headers else b""
    names = set(re.findall(rb"(?m)^([\w-]+):", fields))
    typical = names & {b"to", b"date", b"subject", b"received", b"message-id", b"content-type"}
    is_evident = len(typical) > 1 or (from_line and b"@" in fields)
    return bool(_DATED_FROM_LINE.match(head) or (b"from" in names and is_evident))


def mail_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    """Yield what each sender wrote. `encoding` is for mail that declares none."""
    for source in _sources(path):
        try:
            mail = message_from_bytes(source, policy=policy.default)
            if reason := _reason_to_skip(mail):
                skipped[reason] += 1
                continue
            body, (name, address) = _body(mail, encoding, f"A mail in {path}"), _sender(mail)
        except _MALFORMED:
            skipped["mails with a damaged header, or not in the encoding that they declare"] += 1
            continue
        lines = body.splitlines()
        roles = body_roles(lines, name)
        skipped["quoted replies and forwarded texts"] += Role.QUOTED in roles
        skipped["signatures"] += Role.SIGNATURE in roles
        own = (
            line.rstrip() for line, role in zip(lines, roles, strict=True) if _is_own(line, role)
        )
        yield Message(_INLINE_TARGET.sub("", "\n".join(own).strip()), name, address)


def _is_own(line: str, role: Role) -> bool:
    """A sign-off such as "Thanks!" can be read with no name below it, and "Best," cannot."""
    return line.rstrip().endswith((".", "!")) if role is Role.SIGN_OFF else role in OWN


def _sources(path: Path) -> Iterator[bytes]:
    """Yield each mail. The standard `mailbox` would cut a body at any line that starts "From "."""
    mail: list[bytes] = []
    for first, *rest in _from_blocks(path):
        if _FROM_LINE.match(first) and (not mail or is_mail(b"".join([first, *rest]))):
            yield from _joined(mail)
            mail = rest
        else:
            mail += first, *rest
    yield from _joined(mail)


def _from_blocks(path: Path) -> Iterator[list[bytes]]:
    """Cut a file's lines before each one that may be a separator."""
    block: list[bytes] = []
    with opened(path) as file:
        for text in io.TextIOWrapper(file, "latin-1"):  # any line ending, and the same bytes
            line = text.encode("latin-1").removeprefix(codecs.BOM_UTF8)
            if block and _FROM_LINE.match(line):
                yield block
                block = []
            block.append(line)
    if block:
        yield block


def _joined(lines: list[bytes]) -> Iterator[bytes]:
    if mail := b"".join(_PADDING.sub(b"", line) for line in lines).lstrip():
        yield mail


def _reason_to_skip(mail: EmailMessage) -> str:
    labels = mail.get("X-Gmail-Labels", "").split(",")
    if (
        any(DISCARDED.fullmatch(label.strip(' "')) for label in labels)
        or _EXPUNGED.match(mail.get("X-Mozilla-Status", ""))
        or mail.get("X-Spam-Flag", "").strip().lower() == "yes"
    ):
        return "spam and deleted mails"
    submitted = mail.get("Auto-Submitted", "no").strip().lower()
    is_automatic = submitted != "no" or mail.get_content_type() == "multipart/report"
    return "automatic replies and reports" if is_automatic else ""


def _body(mail: EmailMessage, encoding: str | None, name: str) -> str:
    for subtype in "plain", "html":
        part = mail.get_body((subtype,))
        if part is not None:
            text = content_of(part).decode(charset_of(part, encoding, name))
            if str(part.get_param("delsp")).lower() == "yes":  # lines are broken inside words
                text = re.sub("(?m)(?<!^--) \n(?!>)", "", text)
            if text.strip():
                return "\n".join(HtmlBody(text).lines) if subtype == "html" else text
    return ""


def _sender(mail: EmailMessage) -> tuple[str, str]:
    """Return the name and the address, unless many people write from that address."""
    sender = str(mail.get("From", ""))
    address = found[1].lower() if (found := _ADDRESS.search(sender)) else ""
    name = _ADDRESS.sub("", sender).strip("\"' ")
    shared = _SHARED_ADDRESS.search(address) or " via " in name
    name = name.partition(" via ")[0].strip("\"' ")
    return name, "" if shared and name else address
