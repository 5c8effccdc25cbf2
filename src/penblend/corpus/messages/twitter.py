"""The tweets.js of a Twitter or X archive."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.sax.saxutils import unescape

from penblend.corpus.corpus import UNLABELLED
from penblend.corpus.messages.message import Message, read_json

# Twitter adds the names that a reply answers, and a short link for each picture or quoted tweet.
_ADDED = re.compile(r"\A(?:@\w+\s+)+|\s*https?://t\.co/\w+")


def twitter_messages(path: Path, encoding: str | None, skipped: Counter[str]) -> Iterator[Message]:
    """Yield the posts. Their author, and the whole of each long one, are in other files."""
    account = next(_beside(path, "account.js", "account"), {})
    handle = account.get("username", "")
    name = account.get("accountDisplayName") or handle or UNLABELLED
    notes = [_plain(note["core"]["text"]) for note in _beside(path, "note-tweet.js", "noteTweet")]
    for entry in read_json(path, encoding):
        tweet = entry.get("tweet", entry)
        text = tweet.get("full_text") or tweet.get("text") or ""
        if text.startswith("RT @"):
            skipped["retweets"] += 1
            continue
        if (text := _plain(text)).endswith("…") and (start := text[:-1].rstrip()):
            text = next((note for note in notes if note.startswith(start)), text)
        yield Message(text, name, handle)


def _beside(path: Path, name: str, key: str) -> Iterator[dict[str, Any]]:
    if (other := path.with_name(name)).is_file():
        yield from (entry[key] for entry in read_json(other, None))


def _plain(text: str) -> str:
    return unescape(_ADDED.sub("", text)).strip()
