"""What the readers of mail, chats and posts have in common."""

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from penblend.errors import PenblendError
from penblend.text.files import read_text

NOTICES = "notices of the chat"  # a reason to skip a message

_VARIABLE = re.compile(r"\A\s*window\.[\w.]+\s*=")  # Twitter saves its JSON as a script
_CODE_BLOCK_OR_QUOTE = re.compile(r"```(?s:.*?)```|^>>> (?s:.*)|^> .*", re.MULTILINE)
_EMPHASIS = re.compile(r"(?<![^\s(\"'*_~])([*_~])(?!\s|\1)(.{1,500}?)(?<!\s)\1(?![^\W_])")


class Message(NamedTuple):
    """`account` is an address or an id, which stays the same when its owner's name changes."""

    text: str
    name: str
    account: str = ""


def read_json(path: Path, encoding: str | None) -> Any:
    text = _VARIABLE.sub("", read_text(path, encoding)).rstrip().removesuffix(";")
    try:
        return json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise PenblendError(f"{path}, line {line}: this is not valid JSON.") from None


def without_formatting(text: str) -> str:
    """Remove the code blocks, quotes and marks of emphasis that Slack and WhatsApp share."""
    text = _CODE_BLOCK_OR_QUOTE.sub("", text)
    for _ in "*_~":  # each can lie inside another
        text = _EMPHASIS.sub(r"\2", text)
    return text
