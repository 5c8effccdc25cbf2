"""The exports that are JSON: those of Messenger and Instagram, Slack, Telegram and Twitter."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any
from xml.sax.saxutils import unescape

from penblend.corpus.corpus import UNLABELLED
from penblend.corpus.messages.message import NOTICES, Message, without_formatting
from penblend.errors import PenblendError
from penblend.text.files import decoded_again, read_text

_MESSENGER_TYPES = {None, "Generic", "Share", "text", "link", "media"}  # that people write
_MESSENGER_NOTICE_FIELDS = ("is_unsent", "isUnsent", "missed", "users")
# Nothing but their wording tells these notices from messages.
_MESSENGER_NOTICE = (
    r"Reacted \S+ to your message|Liked a message|You are now connected on Messenger\.?"
    r"|The (?:video )?(?:call|chat) ended\.|This poll is no longer available\."
)
_MESSENGER_ACTIONS = (
    r"sent (?:an attachment|a (?:link|photo|video|sticker|GIF|voice message|(?:live )?location))"
    r"|(?:left|joined|created) the (?:group|call|video (?:call|chat))|named the group .+"
    r"|(?:added|removed) .+ (?:to|from) the group|changed the (?:group photo|(?:chat )?theme.*)"
    r"|(?:set|cleared) (?:the|your|his|her|their) (?:own )?(?:nickname|emoji|quick reaction).*"
    r"|(?:started|missed) (?:a|your) (?:video )?(?:call|chat)(?: from .+)?"
    r"|(?:unsent|pinned) a message|created a poll.*|voted for .+ in the poll.*"
    r"|reacted \S+ to your message"
)
_SLACK_SUBTYPES = {None, "thread_broadcast", "reply_broadcast", "file_share", "me_message"}
_SLACK_REFERENCE = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")  # <target> or <target|label>
_TELEGRAM_NOT_PROSE = {"pre", "blockquote"}
# Twitter adds the names that a reply answers, and a short link for each picture or quoted tweet.
_TWITTER_ADDED = re.compile(r"\A(?:@\w+\s+)+|\s*https?://t\.co/\w+")
_VARIABLE = re.compile(r"\A\s*window\.[\w.]+\s*=")  # Twitter saves its JSON as a script


def messenger_messages(
    path: Path, encoding: str | None, skipped: Counter[str]
) -> Iterator[Message]:
    """Yield a chat's messages. An encrypted chat has other names for the same fields."""
    for message in _read_json(path, encoding)["messages"]:
        name = decoded_again(message.get("sender_name") or message.get("senderName") or "")
        text = decoded_again(message.get("content") or message.get("text") or "").strip()
        marked = any(map(message.get, _MESSENGER_NOTICE_FIELDS)) or "call_duration" in message
        if message.get("type") not in _MESSENGER_TYPES or marked or _is_notice(text, name):
            skipped[NOTICES] += 1
        else:
            yield Message(text.removesuffix(" (edited)"), name)


def _is_notice(text: str, name: str) -> bool:
    subjects = "|".join(map(re.escape, ["You", name, name.partition(" ")[0]]))
    notice = rf"{_MESSENGER_NOTICE}|(?:{subjects}) (?:{_MESSENGER_ACTIONS})\.?"
    return bool(re.fullmatch(notice, text))


def slack_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    """Yield the messages of one day in one channel."""
    day = _read_json(path, encoding)
    messages = day["messages"] if isinstance(day, dict) else day
    names = {m.get("user"): _name(m["user_profile"]) for m in messages if m.get("user_profile")}
    for folder in path.absolute().parents[:2]:
        for users in filter(Path.is_file, (folder / "users.json", folder / "org_users.json")):
            names |= _members(users, users.stat().st_mtime_ns)
    for message in messages:
        user = message.get("user") or ""
        if message.get("subtype") not in _SLACK_SUBTYPES or user == "USLACKBOT":
            skipped[NOTICES] += 1
        elif message.get("bot_id"):
            skipped["messages of bots"] += 1
        else:
            text = _SLACK_REFERENCE.sub(partial(_shown, names=names), message.get("text") or "")
            yield Message(without_formatting(unescape(text)), names.get(user, ""), user)


@lru_cache(maxsize=2)  # thousands of days share one list of members
def _members(path: Path, modified: int) -> dict[str, str]:
    users = _read_json(path, None)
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


def telegram_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    """Yield the messages in Telegram Desktop's result.json, of one chat or a whole account."""
    export = _read_json(path, encoding)
    lists = (export.get(key, {}).get("list", []) for key in ("chats", "left_chats"))
    chats = [export, *(chat for listed in lists for chat in listed)]
    for message in (message for chat in chats for message in chat.get("messages", [])):
        if message.get("type") == "service" or "via_bot" in message:
            skipped[NOTICES] += 1
        elif "forwarded_from" in message:
            skipped["forwarded messages"] += 1
        else:
            text = _telegram_text(message.get("text") or "")
            yield Message(text, message.get("from") or "", str(message.get("from_id") or ""))


def _telegram_text(text: str | list[Any]) -> str:
    """Join formatted text, which is a list of strings and entities."""
    if isinstance(text, str):
        return text
    entities = ({"text": part} if isinstance(part, str) else part for part in text)
    return "".join(" " if e.get("type") in _TELEGRAM_NOT_PROSE else e["text"] for e in entities)


def twitter_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    """Yield the posts in tweets.js. Their author, and the rest of long ones, are in other files."""
    account = next(_beside(path, "account.js", "account"), {})
    handle = account.get("username", "")
    name = account.get("accountDisplayName") or handle or UNLABELLED
    notes = [_tweet_text(n["core"]["text"]) for n in _beside(path, "note-tweet.js", "noteTweet")]
    for entry in _read_json(path, encoding):
        tweet = entry.get("tweet", entry)
        text = tweet.get("full_text") or tweet.get("text") or ""
        if text.startswith("RT @"):
            skipped["retweets"] += 1
            continue
        if (text := _tweet_text(text)).endswith("…") and (start := text[:-1].rstrip()):
            text = next((note for note in notes if note.startswith(start)), text)
        yield Message(text, name, handle)


def _beside(path: Path, name: str, key: str) -> Iterator[dict[str, Any]]:
    if (other := path.with_name(name)).is_file():
        yield from (entry[key] for entry in _read_json(other, None))


def _tweet_text(text: str) -> str:
    return unescape(_TWITTER_ADDED.sub("", text)).strip()


def _read_json(path: Path, encoding: str | None) -> Any:
    text = _VARIABLE.sub("", read_text(path, encoding)).rstrip().removesuffix(";")
    try:
        return json.loads(text)
    except (json.JSONDecodeError, RecursionError) as error:
        line = getattr(error, "lineno", 1)
        raise PenblendError(f"{path}, line {line}: this is not valid JSON.") from None
