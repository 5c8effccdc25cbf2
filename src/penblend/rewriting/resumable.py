"""The output of a long job, which grows as NAME.partial beside NAME.journal until it is whole."""

import logging
import shutil
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from penblend.errors import PenblendError, PenblendWarning
from penblend.rewriting.journal import Journal, OtherRun
from penblend.storage.folders import exclusive, is_vacant, writing
from penblend.storage.outputs import put_in_place, write_parts

_log = logging.getLogger("penblend")


@contextmanager
def resumable(output: Path | None, resume: bool) -> Iterator[Journal]:
    """Put the output in place if the job ends well, and otherwise keep any finished work."""
    if output is None:
        if resume:
            raise PenblendError("To resume, give the interrupted run's --output.")
        yield Journal()
        return
    partial, path = partial_of(output), _beside(output, "journal")
    start_again = f"remove {path} and {partial} to start again."
    with exclusive(output):
        if path.exists() and not resume:
            raise PenblendError(
                f"{output} was interrupted. Add --resume to go on, or {start_again}"
            )
        if partial.exists() and not path.exists():
            raise PenblendError(f"{partial} is in the way, and has no journal. Move or remove it.")
        journal = Journal(path)
        if journal.has_answers:
            _log.info("Resuming from %s.", path)
        elif resume:
            message = f"No work on {output} was kept, so it starts from the beginning."
            warnings.warn(message, PenblendWarning, stacklevel=1)
        try:
            with closing(journal):
                yield journal
        except OtherRun as error:
            error.add_note(f"Repeat that run's command, or {start_again}")
            raise
        except BaseException as error:
            if journal.has_answers:
                error.add_note(f"The finished work is kept in {path}, and --resume goes on.")
            else:
                if partial.is_dir():
                    shutil.rmtree(partial)
                partial.unlink(missing_ok=True)
                path.unlink(missing_ok=True)
            raise
        try:
            (_put_folder_in_place if partial.is_dir() else put_in_place)(partial, output)
        finally:
            if not partial.exists():  # it has a name now, even if another file took the output's
                path.unlink(missing_ok=True)


def write_partial(parts: Iterable[bytes], output: Path) -> None:
    """Write the file that `resumable` will put in place."""
    write_parts(parts, partial_of(output), output)


def partial_of(output: Path) -> Path:
    return _beside(output, "partial")


def work_files(output: Path) -> list[Path]:
    """List what a job writes, which may lie in the folder that it reads."""
    lock = output.with_name(f".{output.name}.lock")
    return [output, partial_of(output), _beside(output, "journal"), lock]


def _put_folder_in_place(partial: Path, output: Path) -> None:
    """Give a whole folder its name. An empty one of that name may be a mount, so it is filled."""
    with writing(output):
        if not is_vacant(output):
            raise PenblendError(f"{output} appeared meanwhile. The result is in {partial}.")
        if not output.is_dir():
            partial.rename(output)
            return
        for path in partial.iterdir():
            shutil.move(path, output)
        partial.rmdir()


def _beside(output: Path, role: str) -> Path:
    return output.with_name(f"{output.name}.{role}")
