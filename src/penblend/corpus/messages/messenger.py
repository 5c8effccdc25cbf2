"""A conversation in a Messenger export. Instagram's has the same form."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from penblend.corpus.messages.message import NOTICES, Message, read_json

_WRITTEN_TYPES = {None, "Generic", "Share", "text", "link", "media"}
_NOTICE_FIELDS = ("is_unsent", "isUnsent", "missed", "users")
# Nothing but their wording tells these notices from messages.
_NOTICE = re.compile(
    r"Reacted \S+ to your message|Liked a message|You are now connected on Messenger\.?"
    r"|The (?:video )?(?:call|chat) ended\.|This poll is no longer available\."
)
_ACTIONS = (
    r"sent (?:an attachment|a (?:link|photo|video|sticker|GIF|voice message|(?:live )?location))"
    r"|(?:left|joined|created) the (?:group|call|video (?:call|chat))|named the group .+"
    r"|(?:added|removed) .+ (?:to|from) the group|changed the (?:group photo|(?:chat )?theme.*)"
    r"|(?:set|cleared) (?:the|your|his|her|their) (?:own )?(?:nickname|emoji|quick reaction).*"
    r"|(?:started|missed) (?:a|your) (?:video )?(?:call|chat)(?: from .+)?"
    r"|(?:unsent|pinned) a message|created a poll.*|voted for .+ in the poll.*"
    r"|reacted \S+ to your message"
)


def messenger_messages(
    path: Path, encoding: str | None, skipped: Counter[str]
) -> Iterator[Message]:
    """Yield a chat's messages. An encrypted chat has other names for the same fields."""
    for message in read_json(path, encoding)["messages"]:
        name = _repaired(message.get("sender_name") or message.get("senderName") or "")
        text = _repaired(message.get("content") or message.get("text") or "").strip()
        marked = message.get("type") not in _WRITTEN_TYPES or any(map(message.get, _NOTICE_FIELDS))
        if marked or "call_duration" in message or _is_notice(text, name):
            skipped[NOTICES] += 1
        else:
            yield Message(text.removesuffix(" (edited)"), name)


def _is_notice(text: str, name: str) -> bool:
    subjects = "|".join(map(re.escape, ["You", name, name.partition(" ")[0]]))
    return bool(_NOTICE.fullmatch(text) or re.fullmatch(rf"(?:{subjects}) (?:{_ACTIONS})\.?", text))


def _repaired(text: str) -> str:
    """Undo Facebook's writing of each byte of UTF-8 as a character, where it did so."""
    try:
        return unicodedata.normalize("NFC", text).encode("latin-1").decode()
    except UnicodeError:
        return text
