"""Replacing a folder so that a crash at any moment leaves the old one or the new one."""

import errno
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from filelock import FileLock, Timeout

from penblend.errors import PenblendError

# Inside a folder that cannot be renamed: a mount point, or one whose parent is read-only
_LOCK, _STAGING, _WHOLE = ".lock", ".staging", ".whole"
_NO_CONTENT = {_LOCK, _STAGING, _WHOLE, "lost+found"}
FULL_DISK = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}  # or a quota, or a limit on a file's size


def write_error(name: object, error: OSError) -> PenblendError:
    """Make the one line that says what could not be written, why, and what mends a full disk."""
    number = error.errno
    # A failed copy of a folder has no number of its own, only a message for each of its files.
    if isinstance(error, shutil.Error) and (found := re.search(r"\[Errno (\d+)]", str(error))):
        number = int(found[1])
    remedy = " Free some space, or write to another disk." if number in FULL_DISK else ""
    return PenblendError(
        f"Cannot write {name}: {os.strerror(number) if number else error}.{remedy}"
    )


@contextmanager
def writing(name: object) -> Iterator[None]:
    """Raise any error of the system inside this block as a failure to write `name`."""
    try:
        yield
    except OSError as error:
        raise write_error(name, error) from None


def _is_fixed(folder: Path) -> bool:
    folder = folder.resolve()
    return folder.is_dir() and (os.path.ismount(folder) or not os.access(folder.parent, os.W_OK))


def _sibling(folder: Path, role: str) -> Path:
    folder = folder.resolve()
    return folder.with_name(f".{folder.name}.{role}")


def last_good(folder: Path) -> Path:
    """Return the folder, or a whole version of it if a crash fell in the middle of a save."""
    if (folder / _WHOLE).is_dir():
        return folder / _WHOLE
    previous = _sibling(folder, "previous")
    return previous if not folder.exists() and previous.is_dir() else folder


def is_vacant(folder: Path) -> bool:
    folder = last_good(folder)
    return not folder.exists() or (folder.is_dir() and {*os.listdir(folder)} <= _NO_CONTENT)


def check_output(output: Path, resume: bool) -> None:
    if not resume and not is_vacant(output):
        raise PenblendError(
            f"{output} already exists. Choose another folder, or add --resume to go on with an "
            "interrupted run."
        )


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """Hold the right to write this folder or file. The system frees it if the process dies."""
    if folder.resolve() == Path.cwd():
        raise PenblendError("A model needs a folder of its own, not the current one.")
    path = folder / _LOCK if _is_fixed(folder) else _sibling(folder, "lock")
    lock = FileLock(path, blocking=False)
    try:
        lock.acquire()
    except Timeout:
        raise PenblendError(f"Another run is writing {folder}. Choose another name.") from None
    except OSError as error:
        raise write_error(folder, error) from None
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        lock.release()


def replace_files(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Write, or for None remove, these files all at once. The folder's other files stay."""
    with writing(folder):
        (_replace_within if _is_fixed(folder) else _replace_whole)(folder.resolve(), files)


def _replace_whole(folder: Path, files: Mapping[str, bytes | None]) -> None:
    previous = _sibling(folder, "previous")
    if last_good(folder) == previous:
        previous.rename(folder)
    shutil.rmtree(previous, ignore_errors=True)
    with _staged(folder, _sibling(folder, "staging"), files) as staging:
        try:
            if folder.exists():
                folder.rename(previous)
        except OSError as error:
            if error.errno != errno.EBUSY:  # a bind mount, which looks like any folder
                raise
            _replace_within(folder, files)
        else:
            staging.rename(folder)
    shutil.rmtree(previous, ignore_errors=True)


def _replace_within(folder: Path, files: Mapping[str, bytes | None]) -> None:
    """Replace the files one by one, while a whole copy stands in for the folder."""
    whole, staging = folder / _WHOLE, folder / _STAGING
    if whole.is_dir():
        shutil.rmtree(staging, ignore_errors=True)
        shutil.copytree(whole, folder, dirs_exist_ok=True)
        whole.rename(staging)
    with _staged(folder, staging, files):
        staging.rename(whole)
        _write_all(folder, files)
        whole.rename(staging)


@contextmanager
def _staged(folder: Path, staging: Path, files: Mapping[str, bytes | None]) -> Iterator[Path]:
    """Make a copy of the folder with the new files, and remove it afterwards if it is there."""
    shutil.rmtree(staging, ignore_errors=True)
    try:
        if folder.exists():
            inside = _NO_CONTENT if staging.parent == folder else ()
            shutil.copytree(folder, staging, True, shutil.ignore_patterns(*inside))
        _write_all(staging, files)
        yield staging
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _write_all(folder: Path, files: Mapping[str, bytes | None]) -> None:
    for name, content in files.items():
        if content is None:
            (folder / name).unlink(missing_ok=True)
        else:
            _write_through(folder / name, content)


def _write_through(path: Path, content: bytes) -> None:
    """Write a file through to the disk, with no more permissions than any that it replaces."""
    mode = path.stat().st_mode & 0o666 if path.exists() else 0o666
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb", opener=partial(os.open, mode=mode)) as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
