"""A job's finished answers, kept in a file so that a resumed run need not work them out again.

After a signature, each line is a checksum and a JSON record. The first record says which run the
journal is of. Each of the others is a batch of answers, each beside a digest of its question.
"""

import hashlib
import json
import os
import sqlite3
import warnings
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from penblend.errors import PenblendError, PenblendWarning
from penblend.storage.folders import writing

_SIGNATURE = b"penblend journal 2\n"
_FIND = "SELECT rowid, answer FROM kept WHERE question = ? ORDER BY rowid LIMIT 1"


class OtherRun(PenblendError):
    """The journal is of another model, input or options, so its answers are not this run's."""


class Journal:
    """It gives back earlier runs' answers, and appends new ones. With no path, it keeps nothing."""

    def __init__(self, path: Path | None = None) -> None:
        self.path, self.has_answers = path, False
        self.is_live = True  # whether the latest batch was all worked out, and so can be timed
        self._end = 0  # of the records that were read whole, or written
        self._kept: sqlite3.Connection | None = None  # earlier runs' answers
        if path and path.exists():
            records = self._records(path)
            self._header: Any = next(records, None)
            self._kept = _indexed(entry for record in records for entry in record)
            self.has_answers = self._kept.total_changes > 0
        if path and not self.has_answers:
            self._end = 0
            with writing(path):
                path.touch(mode=0o600)  # it will hold the user's text

    def close(self) -> None:
        if self._kept:
            self._kept.close()

    def begin(self, run: Mapping[str, object], choice: Any) -> Any:
        """Say what the answers depend on, and refuse to resume if any of that has changed.

        `choice` is what a run picks for itself, such as a seed. The first run's is returned.
        """
        named = {**run, "version of penblend": version("penblend")}
        digests = {name: _digest(value) for name, value in named.items()}
        if not self.has_answers:
            self._append({"run": digests, "choice": choice})
            return choice
        if changed := [name for name in digests if self._header["run"].get(name) != digests[name]]:
            raise self._refusal(", ".join(changed))
        return self._header["choice"]

    def check_input(self, questions: Iterable[object]) -> None:
        """Refuse an input that shares nothing with the journal, whose work would then be lost."""
        if self.has_answers and not any(self._find(_digest(each)) for each in questions):
            raise self._refusal("input")

    def answers(
        self, questions: Sequence[Any], work: Callable[[list[Any]], list[Any]]
    ) -> list[Any]:
        """Give the kept answers, and do the `work` for the other questions, as one batch."""
        if self.path is None:
            return work(list(questions))
        digests = list(map(_digest, questions))
        answers = list(map(self._take, digests))
        missing = [place for place, answer in enumerate(answers) if answer is None]
        self.is_live = len(missing) == len(questions)
        if missing:
            for place, answer in zip(missing, work([questions[p] for p in missing]), strict=True):
                answers[place] = answer
            self._append([(digests[place], answers[place]) for place in missing])
            self.has_answers = True
        return answers

    def _find(self, digest: str) -> tuple[int, str] | None:
        return self._kept.execute(_FIND, [digest]).fetchone() if self._kept else None

    def _take(self, digest: str) -> Any:
        """Use up an answer, so that a repeated question joins the batch that it would have joined.

        A resumed run then equals an unbroken one, though an answer depends slightly on its batch.
        """
        if not (self._kept and (found := self._find(digest))):
            return None
        self._kept.execute("DELETE FROM kept WHERE rowid = ?", [found[0]])
        return json.loads(found[1])

    def _refusal(self, what: str) -> OtherRun:
        return OtherRun(f"Cannot resume: {self.path} is of a run that differs in: {what}.")

    def _records(self, path: Path) -> Iterator[Any]:
        """Read the records, as far as the first that is not whole."""
        with path.open("rb") as file:
            if not _SIGNATURE.startswith(file.read(len(_SIGNATURE))):
                raise OtherRun(f"Cannot resume: {path} is not a journal of this penblend's.")
            for line in file:
                if line == _line(content := line[:-1].partition(b" ")[2]):
                    self._end = file.tell()
                    yield json.loads(content)
                elif line.endswith(b"\n"):  # a crash or a full disk may cut only the last one short
                    message = f"A part of {path} is damaged, so the work from there is done again."
                    warnings.warn(message, PenblendWarning, stacklevel=1)
                    return

    def _append(self, record: object) -> None:
        """Write a record through to the disk, in place of anything after the last whole one."""
        if self.path is None:
            return
        content = (b"" if self._end else _SIGNATURE) + _line(json.dumps(record).encode())
        with writing(self.path), self.path.open("ab") as file:
            file.truncate(self._end)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        self._end += len(content)


def _indexed(entries: Iterable[tuple[str, Any]]) -> sqlite3.Connection:
    """Index answers by question. A database with no name overflows into a temporary file."""
    kept = sqlite3.connect("")
    kept.executescript("CREATE TABLE kept (question, answer); CREATE INDEX i ON kept (question)")
    try:
        kept.executemany("INSERT INTO kept VALUES (?, ?)", ((q, json.dumps(a)) for q, a in entries))
    except sqlite3.OperationalError as error:
        raise PenblendError(
            f"Cannot write a temporary file: {error}. Free some space, or set TMPDIR."
        ) from None
    return kept


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, default=repr).encode()).hexdigest()[:32]


def _line(content: bytes) -> bytes:
    return b"%08x %s\n" % (zlib.crc32(content), content)
