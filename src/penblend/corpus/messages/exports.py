"""Which app wrote a file, judged by how the file starts."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from penblend.corpus.messages import json_exports
from penblend.corpus.messages.mail import is_mail, mail_messages
from penblend.corpus.messages.message import Message
from penblend.corpus.messages.whatsapp import is_whatsapp, whatsapp_messages
from penblend.errors import PenblendError
from penblend.text.documents.formats import BINARY_KINDS, DOCUMENT_KINDS, HTML_KINDS
from penblend.text.files import kind, opened

Reader = Callable[[Path, str | None, Counter[str]], Iterator[Message]]

_HEAD_BYTES = 2**16
# A file of JSON is an app's if its head has all of these.
_SIGNS: dict[Reader, list[bytes]] = {
    json_exports.twitter_messages: [rb"\A\W*window\.YTD\.(?:community_)?tweets?\.part"],
    json_exports.messenger_messages: [
        rb'"messages"\s*:\s*\[',
        rb'"sender(?:_n|N)ame"',
        rb'"timestamp',
    ],
    json_exports.slack_messages: [rb'"type"\s*:\s*"message"', rb'"ts"\s*:'],
    json_exports.telegram_messages: [
        rb'"messages"\s*:\s*\[|"(?:chats|personal_information|contacts)"\s*:\s*\{',
        rb'"(?:from_id|actor_id|text_entities|personal_information)"|"about"[^\n]*Telegram',
    ],
}
_HTML_EXPORT = re.compile(rb'class="message (?:default|service)\b|class="[^"]*\b_a6-g\b')
_MAIL_KINDS = {".mbox", ".mbx", ".eml"}
# What an export holds besides messages: pages to browse it with, and files that people sent
_VIEWERS = {"your archive", "archive_browser", "start_here", "no-data"}
_ATTACHMENT_FOLDERS = {"files", "assets", "media", "attachments", "__uploads"}


def reader_of(path: Path, encoding: str | None) -> Reader | None:
    """Find a file's reader, or return None if it is neither mail nor an export."""
    suffix = kind(path)
    if not path.is_file() or suffix in DOCUMENT_KINDS - HTML_KINDS:
        return None
    with opened(path) as file:
        head = file.read(_HEAD_BYTES)
    if suffix in (".json", ".js"):
        head = head.replace(b"\0", b"")  # the signs are ASCII, so this finds them in UTF-16 too
        known = (app for app, signs in _SIGNS.items() if all(re.search(s, head) for s in signs))
        return next(known, None)
    if suffix in HTML_KINDS and _HTML_EXPORT.search(head):
        raise PenblendError(f"{path} is a chat exported as HTML. Export it again, and choose JSON.")
    if is_mail(head) or (suffix in _MAIL_KINDS and re.search(rb"(?im)^From: ", head)):
        return mail_messages
    if suffix in _MAIL_KINDS and head:
        raise PenblendError(f"{path} has no mail headers. Export it again from the mail program.")
    is_chat = suffix in (".txt", ".text") and is_whatsapp(path, encoding)
    return whatsapp_messages if is_chat else None


def read_messages(
    exports: Mapping[Path, Reader], encoding: str | None, skipped: Counter[str]
) -> Iterator[Message]:
    for path, reader in exports.items():
        try:
            yield from reader(path, encoding, skipped)
        except (LookupError, TypeError, AttributeError):  # the JSON has another shape
            raise PenblendError(
                f"{path} looks like the export of a chat, but its records are not laid out like "
                "one. If it is a table, name its column with --text."
            ) from None


def is_attachment(path: Path, root: Path, exports: Mapping[Path, Reader]) -> bool:
    """Say whether a document in the folder `root` came with an export, and so is no style."""
    if not exports:
        return False
    if path.stem.lower() in _VIEWERS or _ATTACHMENT_FOLDERS & {*path.relative_to(root).parts}:
        return True
    chats = (chat for chat, reader in exports.items() if reader is whatsapp_messages)
    return kind(path) in BINARY_KINDS and any(chat.parent == path.parent for chat in chats)
