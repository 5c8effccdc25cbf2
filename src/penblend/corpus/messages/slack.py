"""One day of one channel in a Slack export."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import unescape

from penblend.corpus.messages.message import NOTICES, Message, read_json, without_formatting

_WRITTEN_SUBTYPES = {None, "thread_broadcast", "reply_broadcast", "file_share", "me_message"}
_REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")  # <target> or <target|label>


def slack_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    day = read_json(path, encoding)
    messages = day["messages"] if isinstance(day, dict) else day
    names = {m.get("user"): _name(m["user_profile"]) for m in messages if m.get("user_profile")}
    for folder in path.absolute().parents[:2]:
        for users in filter(Path.is_file, (folder / "users.json", folder / "org_users.json")):
            names |= _members(users, users.stat().st_mtime_ns)
    for message in messages:
        user = message.get("user") or ""
        if message.get("subtype") not in _WRITTEN_SUBTYPES or user == "USLACKBOT":
            skipped[NOTICES] += 1
        elif message.get("bot_id"):
            skipped["messages of bots"] += 1
        else:
            text = _REFERENCE.sub(lambda found: _shown(found, names), message.get("text") or "")
            yield Message(without_formatting(unescape(text)), names.get(user, ""), user)


@lru_cache(maxsize=2)  # thousands of days share one list of members
def _members(path: Path, modified: int) -> dict[str, str]:
    users = read_json(path, None)
    return {user["id"]: _name(user | user.get("profile", {})) for user in users}


def _name(profile: Mapping[str, Any]) -> str:
    return profile.get("real_name") or profile.get("display_name") or profile.get("name") or ""


def _shown(reference: re.Match[str], names: Mapping[str, str]) -> str:
    """Spell a link, a mention or a channel as Slack shows it."""
    target, label = reference.groups()
    if target.startswith("@"):
        return f"@{names.get(target[1:]) or label or 'someone'}"
    if target.startswith("#"):
        return f"#{label or 'channel'}"
    return label or re.sub("^!", "@", target).removeprefix("mailto:")
