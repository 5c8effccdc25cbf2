"""A teacher's replies, kept in a file so that a resumed run need not ask again."""

import hashlib
import json
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from penblend.inference.chat import Chat, ChatBackend
from penblend.storage.folders import writing


class ResponseCache:
    """After its `deadline` it asks nothing more, and gives only what it has kept."""

    def __init__(self, backend: ChatBackend, name: str, path: Path | None, deadline: float) -> None:
        self._backend, self._name, self._path, self._deadline = backend, name, path, deadline
        self._kept: dict[str, list[str]] = {}
        for line in path.read_bytes().splitlines() if path and path.exists() else []:
            with suppress(ValueError):  # a line that a crash cut short
                self._kept |= json.loads(line)

    def replies(self, chats: Sequence[Chat]) -> list[str] | None:
        """Give one reply to each chat, which may be empty, or None if there is no time to ask."""
        key = hashlib.sha256(json.dumps([self._name, chats]).encode()).hexdigest()
        if key in self._kept:
            return self._kept[key]
        if time.monotonic() > self._deadline:
            return None
        replies = [own[0].text if own else "" for own in self._backend.complete(chats)]
        if self._path:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with writing(self._path), self._path.open("a", encoding="ascii") as file:
                file.write("\n" + json.dumps({key: replies}))
        return replies
