"""Telegram Desktop's result.json, of one chat or of a whole account."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from penblend.corpus.messages.message import NOTICES, Message, read_json

_NOT_OWN_PROSE = {"pre", "blockquote"}


def telegram_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    export = read_json(path, encoding)
    lists = (export.get(key, {}).get("list", []) for key in ("chats", "left_chats"))
    chats = [export, *(chat for listed in lists for chat in listed)]
    for message in (message for chat in chats for message in chat.get("messages", [])):
        if message.get("type") == "service" or "via_bot" in message:
            skipped[NOTICES] += 1
        elif "forwarded_from" in message:
            skipped["forwarded messages"] += 1
        else:
            text = _plain(message.get("text") or "")
            yield Message(text, message.get("from") or "", str(message.get("from_id") or ""))


def _plain(text: str | list[Any]) -> str:
    """Join formatted text, which is a list of strings and entities."""
    if isinstance(text, str):
        return text
    entities = ({"text": part} if isinstance(part, str) else part for part in text)
    return "".join(" " if e.get("type") in _NOT_OWN_PROSE else e["text"] for e in entities)
