"""What the readers of mail, chats and posts have in common."""

import re
from typing import NamedTuple

NOTICES = "notices of the chat"  # a reason to skip a message

_CODE_BLOCK_OR_QUOTE = re.compile(r"```(?s:.*?)```|^>>> (?s:.*)|^> .*", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![^\s(\"'*_~])([*_~])(?!\s|\1)(.{1,500}?)(?<!\s)\1(?![^\W_])")


class Message(NamedTuple):
    """`account` is an address or an id, which stays the same when its owner's name changes."""

    text: str
    name: str
    account: str = ""


def without_formatting(text: str) -> str:
    """Remove the code blocks, quotes and marks of emphasis that Slack and WhatsApp share."""
    text = _CODE_BLOCK_OR_QUOTE.sub("", text)
    for _ in "*_~":  # each can lie inside another
        text = _EMPHASIS.sub(r"\2", text)
    return text
