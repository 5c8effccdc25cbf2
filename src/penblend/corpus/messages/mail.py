"""An mbox file, or a single mail such as an .eml file."""

import codecs
import io
import re
from collections import Counter
from collections.abc import Iterator
from email import message_from_bytes, policy
from email.message import EmailMessage
from itertools import dropwhile, groupby
from pathlib import Path

from penblend.corpus.messages.mail_bodies import html_as_text, without_quotes, without_signature
from penblend.corpus.messages.message import Message
from penblend.text.files import opened

_SEPARATOR = re.compile(rb"From \S+ +\w{3},? .*\d:\d\d")  # From SENDER Mon Mar 3 10:00:00 2025
_HEADERS = re.compile(rb"(?:[\w-]+:.*\n(?:[ \t].*\n)*)+")
# The ">" that mbox adds, and spaces after a soft line break or a transfer encoding's name
_PADDING = re.compile(rb"\A>(?=>*From )|(?:(?<==)|(?<=-printable)|(?<=base64))[ \t]+$")
_ADDRESS = re.compile(r"<?([^\s<>\"]+@[^\s<>\"]+)>?\s*$")
_SHARED_ADDRESS = re.compile(r"no-?reply|notifications?@")


def is_mail(head: bytes) -> bool:
    """Recognise mail by its first bytes, since many mailboxes have no suffix."""
    head = head.removeprefix(codecs.BOM_UTF8).lstrip()
    headers = _HEADERS.match(head)
    names = set(re.findall(rb"(?m)^([\w-]+):", headers[0].lower())) if headers else set()
    typical = names & {b"to", b"date", b"subject", b"received", b"message-id", b"content-type"}
    return bool(_SEPARATOR.match(head) or (b"from" in names and len(typical) > 1))


def mail_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    """Yield what each sender wrote. `encoding` is for mail that declares none."""
    for source in _sources(path):
        try:
            mail = message_from_bytes(source, policy=policy.default)
            automatic = _is_automatic(mail)
            body, (name, address) = _body(mail, encoding or "utf-8"), _sender(mail)
        except (LookupError, ValueError, AttributeError, TypeError):  # as malformed headers raise
            skipped["mails with a damaged header, or not in the encoding that they declare"] += 1
            continue
        if automatic:
            skipped["automatic replies and reports"] += 1
            continue
        unquoted = without_quotes(body)
        text = without_signature(unquoted, name)
        skipped["quoted replies and forwarded texts"] += unquoted.split() != body.split()
        skipped["signatures"] += text.split() != unquoted.split()
        yield Message(text, name, address)


def _sources(path: Path) -> Iterator[bytes]:
    """Yield each mail. The standard `mailbox` would cut a body at any line that starts "From "."""
    with opened(path) as file:
        texts = io.TextIOWrapper(file, "latin-1")  # any line ending, and the same bytes
        lines = (text.encode("latin-1").removeprefix(codecs.BOM_UTF8) for text in texts)
        for is_separator, run in groupby(lines, lambda line: bool(_SEPARATOR.match(line))):
            if not is_separator and (mail := list(dropwhile(lambda line: not line.strip(), run))):
                yield b"".join(_PADDING.sub(b"", line) for line in mail)


def _is_automatic(mail: EmailMessage) -> bool:
    submitted = mail.get("Auto-Submitted", "no").strip().lower()
    return submitted != "no" or mail.get_content_type() == "multipart/report"


def _body(mail: EmailMessage, encoding: str) -> str:
    for subtype in "plain", "html":
        part = mail.get_body((subtype,))
        if part is not None and isinstance(content := part.get_payload(decode=True), bytes):
            text = content.decode(part.get_content_charset(encoding))
            if str(part.get_param("delsp")).lower() == "yes":  # lines are broken inside words
                text = re.sub("(?m)(?<!^--) \n(?!>)", "", text)
            if text.strip():
                return html_as_text(text) if subtype == "html" else text
    return ""


def _sender(mail: EmailMessage) -> tuple[str, str]:
    """Return the name and the address, unless many people write from that address."""
    sender = str(mail.get("From", ""))
    address = found[1].lower() if (found := _ADDRESS.search(sender)) else ""
    name = _ADDRESS.sub("", sender).strip("\"' ")
    shared = _SHARED_ADDRESS.search(address) or " via " in name
    name = name.partition(" via ")[0].strip("\"' ")
    return name, "" if shared and name else address
