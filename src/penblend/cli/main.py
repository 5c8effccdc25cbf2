"""The `penblend` command, and how it ends."""

import gc
import io
import logging
import os
import re
import signal
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr

from cyclopts import App, CycloptsError, Parameter

from penblend import __version__
from penblend.cli import (
    augment,
    check,
    demo,
    evaluate,
    generate,
    inspect,
    map,
    push,
    rewrite,
    serve,
    train,
    vectors,
    verify,
    warm_client,
)
from penblend.cli.progress import shown_phase
from penblend.cli.streams import printing
from penblend.errors import PenblendError, PenblendWarning
from penblend.inference.phases import displayed_by
from penblend.storage.folders import FULL_DISK, write_error
from penblend.training.launching import is_leader

_INTERRUPTED = 128 + signal.SIGINT  # the exit status
_OUT_OF_MEMORY = (
    "The memory ran out. Close other programs, or on a GPU add --device cpu. A chat model on a "
    "--server takes none here, and a smaller --teacher or --base takes less."
)

app = App(
    name="penblend",
    help="Write and rewrite text in a style that you describe, or that your own text shows.",
    version=__version__,
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,  # `run` says what was kept
)
_COMMANDS: list[Callable[..., int | None]] = [
    demo.demo,
    inspect.inspect,
    train.train,
    generate.generate,
    rewrite.rewrite,
    verify.verify,
    check.check,
    augment.augment,
    vectors.reconstruct,
    vectors.encode,
    vectors.decode,
    vectors.interpolate,
    map.map,
    evaluate.evaluate,
    serve.serve,
    push.push,
    warm_client.stop,
]
for rank, command in enumerate(_COMMANDS):
    app.command(command, sort_key=rank)


@contextmanager
def _logged_to_stderr() -> Iterator[None]:
    """Show what the library says that it is about to do."""
    logger, handler = logging.getLogger("penblend"), logging.StreamHandler(sys.stderr)
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def run(arguments: Sequence[str]) -> int:
    """Run a command and return its exit status. A user's mistake is a line on standard error."""
    try:
        with warnings.catch_warnings(), _logged_to_stderr(), displayed_by(shown_phase):
            warnings.simplefilter("always", PenblendWarning)
            warnings.showwarning = lambda message, *_, **__: print(
                f"warning: {message}", file=sys.stderr
            )
            status = app(
                list(arguments),
                exit_on_error=False,
                print_error=False,
                result_action="return_value",
            )
        with printing():
            sys.stdout.flush()
    except BrokenPipeError:  # the reader has what it wanted
        _discard_output()
        return 0
    except CycloptsError as error:
        print(f"error: {error}\nAdd --help to see the options.", file=sys.stderr)
        return 2
    except (PenblendError, OSError) as error:
        _say_why(f"error: {_explained(error)}", error)
        return 1
    except (MemoryError, RuntimeError) as error:
        if not _is_out_of_memory(error):
            raise
        _say_why(f"error: {_OUT_OF_MEMORY}", error)
        return 1
    except KeyboardInterrupt as interrupt:
        _say_why("Interrupted.", interrupt)
        return _INTERRUPTED
    return status or 0


def _is_out_of_memory(error: Exception) -> bool:
    """Tell by an error's words, since torch has a class for this on CUDA only."""
    return isinstance(error, MemoryError) or bool(re.search("out of memory|t allocate", str(error)))


def _explained(error: Exception) -> Exception:
    """Give a full disk its remedy, even where the code that met it did not."""
    if isinstance(error, OSError) and error.errno in FULL_DISK:
        return write_error(error.filename or ("a file" if _flushes() else "standard output"), error)
    return error


def _say_why(message: str, cause: BaseException) -> None:
    """Print the last line of a command that failed, with any note of the work that it kept."""
    if not _flushes():
        _discard_output()
    print(message, *getattr(cause, "__notes__", []), file=sys.stderr)


def _flushes() -> bool:
    try:
        sys.stdout.flush()
    except OSError:
        return False
    return True


def _discard_output() -> None:
    """Stop Python from trying standard output again as it exits, and complaining."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main() -> None:
    """Set the process up, run the command on its command line, and exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    gc.set_threshold(50_000)  # collections would otherwise be a fifth of the time to import torch
    # torch's threads spin 100 times as long by default, on a core that a busy machine needs.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    if warm_client.WARM_COMMANDS.intersection(sys.argv[1:2]):
        # torch keeps a kernel for every shape of batch, so memory would grow with the input.
        os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "8")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if is_leader():
        sys.exit(run(sys.argv[1:]))
    with redirect_stderr(io.StringIO()) as said:  # it would only repeat the leader
        status = run(sys.argv[1:])
    sys.exit(status if status in (0, _INTERRUPTED) else said.getvalue().splitlines()[-1])
