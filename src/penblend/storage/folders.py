"""Replacing a folder so that a crash at any moment leaves the old one or the new one."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from penblend.errors import PenblendError


def _sibling(folder: Path, role: str) -> Path:
    folder = folder.resolve()
    return folder.with_name(f".{folder.name}.{role}")


def last_good(folder: Path) -> Path:
    """The folder, or its previous version if a crash fell between the two renames of a save."""
    previous = _sibling(folder, "previous")
    return previous if not folder.exists() and previous.is_dir() else folder


def is_vacant(folder: Path) -> bool:
    folder = last_good(folder)
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))


def check_output(output: Path, resume: bool) -> None:
    if not resume and not is_vacant(output):
        raise PenblendError(
            f"{output} already exists. Choose another folder, or add --resume to go on with an "
            "interrupted run."
        )


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold the right to write `folder`. The system frees it if the process dies."""
    if folder.resolve() == Path.cwd():
        raise PenblendError("A model needs a folder of its own, not the current one.")
    path = _sibling(folder, "lock")
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise PenblendError(f"Another run is writing {folder}. Choose another folder.") from None
    except OSError as error:
        raise PenblendError(f"Cannot write {folder}: {error.strerror}.") from None
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()


def replace_files(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Write, or for None remove, these files all at once. The folder's other files stay."""
    staging, previous = _sibling(folder, "staging"), _sibling(folder, "previous")
    target = folder.resolve()
    try:
        if last_good(folder) == previous:
            previous.rename(target)
        for leftover in staging, previous:
            shutil.rmtree(leftover, ignore_errors=True)
        if target.exists():
            shutil.copytree(target, staging, symlinks=True)
        for name, content in files.items():
            (staging / name).unlink(missing_ok=True)
            if content is not None:
                _write_through(staging / name, content)
        if target.exists():
            target.rename(previous)
        staging.rename(target)
        shutil.rmtree(previous, ignore_errors=True)
    except OSError as error:
        raise PenblendError(f"Cannot save {folder}: {error.strerror or error}.") from None
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _write_through(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
