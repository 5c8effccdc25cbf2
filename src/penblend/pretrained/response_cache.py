"""A teacher's replies, kept in a file so that a resumed run need not ask again."""

import hashlib
import json
import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from penblend.errors import PenblendError
from penblend.inference.chat import Chat, ChatBackend
from penblend.storage.folders import writing
from penblend.training.checkpoints import TeacherError

_log = logging.getLogger("penblend")


class ResponseCache:
    """After its `deadline` it asks nothing more, and gives only what it has kept."""

    def __init__(
        self, backend: ChatBackend, name: str, path: Path | None, deadline: float, expected: int
    ) -> None:
        """It reports its progress towards the `expected` number of replies."""
        self._backend, self._name, self._path, self._deadline = backend, name, path, deadline
        self._expected, self._answered = expected, 0
        self._kept: dict[str, list[str]] = {}
        for line in path.read_bytes().splitlines() if path and path.exists() else []:
            with suppress(ValueError):  # a line that a crash cut short
                self._kept |= json.loads(line)

    def replies(self, chats: Sequence[Chat]) -> list[str] | None:
        """Give one reply to each chat, which may be empty, or None if there is no time to ask."""
        key = hashlib.sha256(json.dumps([self._name, chats]).encode()).hexdigest()
        replies = self._kept.get(key)
        if replies is None and time.monotonic() <= self._deadline:
            self._report(len(chats))
            replies = self._asked(chats)
            self._keep(key, replies)
        self._answered += len(chats)
        return replies

    def _report(self, count: int) -> None:
        done, seconds = self._answered, self._deadline - time.monotonic()
        total = max(self._expected, done + count)
        limit = f", for at most {math.ceil(seconds):,} s more" if math.isfinite(seconds) else ""
        _log.info("Asking the teacher: %s", f"{done:,} of about {total:,} sentences{limit}")

    def _asked(self, chats: Sequence[Chat]) -> list[str]:
        try:
            return [found[0].text if found else "" for found, _ in self._backend.complete(chats)]
        except PenblendError as error:
            raise TeacherError(str(error)) from None

    def _keep(self, key: str, replies: list[str]) -> None:
        if self._path:
            with writing(self._path):
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.touch(0o600)  # the replies are the user's sentences in other words
                with self._path.open("a", encoding="ascii") as file:
                    file.write("\n" + json.dumps({key: replies}))
