"""Handing a command to the warm process, which has the models loaded. This imports nothing slow.

A user has one warm process, and a command holds a lock for as long as it uses it. The command sends
its identity first. A process of another identity answers by ending, and one of the same is then
sent the standard streams, the folder and the arguments.
"""

import hashlib
import json
import os
import re
import select
import signal
import socket
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import IO, Any, NamedTuple

from penblend.storage.names import CONFIG

WARM_COMMANDS = {"rewrite", "generate", "verify", "augment"}
_RIVAL_COMMANDS = {"train", "serve", "demo", "evaluate"}  # which may load the same models again
# A message's first byte. The command sends these,
INTERRUPT, SUSPEND, RESUME, TYPED = b"i", b"z", b"c", b"t"
READY, READ, STATUS = b"y", b"r", b"s"  # and the warm process these.

_SETTING, _USUAL_IDLE_SECONDS = "PENBLEND_KEEP_ALIVE", 300
_TURN_SECONDS = 30  # of waiting for another command, which is about as long as loading takes
_SILENT_SECONDS = 3  # of that wait, before it is reported
_ANSWER_SECONDS = 10  # after which a warm process that runs no command is taken to be stuck
_HEAD_START_SECONDS = 0.1
_SOCKET, _LOCK = "socket", "lock"
_PACKAGE = Path(__file__).parents[1]
# The variables that Python and the libraries read only once. Any other may differ between commands.
_READ_ONCE = re.compile(
    r"(HF|HUGGINGFACE|TRANSFORMERS|TOKENIZERS|RAYON|(PY)?TORCH|ATEN|FBGEMM|CUDA|CUBLAS|G?OMP|KMP"
    r"|MKL|OPENBLAS|ONEDNN|DNNL|MALLOC|(DY)?LD|SSL|LC)_.*|PYTHON.*|(?i:.*_proxy)"
    r"|HOME|XDG_CACHE_HOME|TMPDIR|LANG|TZ"
)
_OWN_FILES = re.compile(r"/dev/fd/|/dev/tty|/proc/self/")  # which are others in another process


class Command(NamedTuple):
    """What the warm process needs, beside the streams and the folder, to stand in for this one."""

    arguments: Sequence[str]
    environment: dict[str, str]
    umask: int
    idle_seconds: float


def run_warm(arguments: Sequence[str]) -> int | None:
    """Give a command's exit status from the warm process, or None if it must run in this one."""
    is_stream_closed = None in (sys.stdin, sys.stdout, sys.stderr)
    if is_stream_closed or not _may_load_models(arguments) or not (idle_seconds := _idle_seconds()):
        return None
    with ExitStack() as stack:
        try:
            folder = _private_folder()
            lock = stack.enter_context(open(folder / _LOCK, "wb"))
            if arguments[0] in _RIVAL_COMMANDS or any(map(_OWN_FILES.search, arguments)):
                _end(folder, lock)
                return None
            _await_turn(lock)
            connection = stack.enter_context(_warm_process(folder))
            os.umask(umask := os.umask(0))
            command = Command(arguments, dict(os.environ), umask, idle_seconds)
            connection.send_bytes(json.dumps(command).encode())
        except (OSError, EOFError):
            return None
        return _attend(connection)


def stop() -> None:
    """End the background process that keeps the models loaded, and so free their memory."""
    try:
        folder = _private_folder()
        with open(folder / _LOCK, "wb") as lock:
            has_ended = _end(folder, lock)
    except TimeoutError:
        said = "The background process does not answer. It will end as soon as it does."
    except OSError:
        said = "No background process is running."
    else:
        said = f"The background process {'has ended' if has_ended else 'ends after its command'}."
    print(said, file=sys.stderr)


def _may_load_models(arguments: Sequence[str]) -> bool:
    """Rule out what plainly loads none of the kept models, so that it never waits for them."""
    if not (WARM_COMMANDS | _RIVAL_COMMANDS) & {*arguments[:1]} or {"-h", "--help"} & {*arguments}:
        return False
    with suppress(OSError, ValueError, LookupError, TypeError):  # no model's folder comes first
        return json.loads(Path(arguments[1], CONFIG).read_bytes())["engine"] == "language"
    return True


def _idle_seconds() -> float:
    with suppress(ValueError):
        if 0 <= (seconds := float(os.environ.get(_SETTING) or _USUAL_IDLE_SECONDS)) < 1e6:
            return seconds
    sys.exit(f"error: {_SETTING} must be a number of seconds under a million, or 0 for none.")


def _private_folder() -> Path:
    """Make the socket's folder, and check that no other user can enter it or replace it."""
    if not hasattr(socket, "send_fds"):
        raise OSError("This platform cannot hand open files to another process.")
    parent, user = Path(os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir()), os.geteuid()
    (folder := parent / f"penblend-{user}").mkdir(0o700, exist_ok=True)
    outer, inner = parent.stat(), folder.lstat()
    is_fixed = outer.st_uid in (0, user) and (
        outer.st_mode & stat.S_ISVTX or not outer.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    )
    if not is_fixed or inner.st_uid != user or inner.st_mode & (stat.S_IRWXG | stat.S_IRWXO):
        raise PermissionError(f"{folder} is open to other users.")
    return folder


def _takes(lock: IO[bytes]) -> bool:
    import fcntl  # which not every platform has

    with suppress(BlockingIOError):
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        return True
    return False


def _await_turn(lock: IO[bytes]) -> None:
    """Take the lock, unless another command keeps it for longer than loading would take."""

    def takes_within(seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not (is_taken := _takes(lock)) and time.monotonic() < deadline:
            time.sleep(0.02)
        return is_taken

    if stat.S_ISFIFO(os.fstat(0).st_mode):  # a command that feeds this one should go first
        select.select([0], [], [], _HEAD_START_SECONDS)
    if not takes_within(_SILENT_SECONDS):
        print(f"Waiting up to {_TURN_SECONDS} seconds for another command.", file=sys.stderr)
        if not takes_within(_TURN_SECONDS):
            raise TimeoutError


def _end(folder: Path, lock: IO[bytes]) -> bool:
    """Have the warm process end, by giving it no identity, and say if it was idle and so has."""
    is_idle = _takes(lock)
    with _connected(folder) as link:
        link.shutdown(socket.SHUT_WR)
        if is_idle:
            with suppress(ConnectionResetError):
                link.recv(1)
    return is_idle


def _warm_process(folder: Path) -> Connection:
    """Reach the warm process, or start one in place of any that is dead, stuck or another's."""
    identity = _identity()
    with suppress(OSError, EOFError):
        return _greeted(folder, identity)
    (folder / _SOCKET).unlink(missing_ok=True)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / _SOCKET))
        listener.listen()
        module = "penblend.cli.warm_process"
        subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(listener.fileno()), identity],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            cwd="/",
            env=_start_environment(),
            start_new_session=True,
        )
    return _greeted(folder, identity)


def _connected(folder: Path) -> socket.socket:
    with socket.socket(socket.AF_UNIX) as link:
        link.settimeout(_ANSWER_SECONDS)
        link.connect(str(folder / _SOCKET))
        return link.dup()


def _greeted(folder: Path, identity: str) -> Connection:
    with _connected(folder) as link, ExitStack() as stack:
        stack.callback(os.close, here := os.open(".", os.O_RDONLY))
        link.sendall(identity.encode())
        if link.recv(1) != READY:
            raise EOFError
        # Sent any sooner, they would hold this command's pipes open in a process that is stuck.
        socket.send_fds(link, [READY], [0, 1, 2, here])
        link.setblocking(True)
        return Connection(link.detach())


def _libraries() -> list[str]:
    """List where modules are found, less the script's own folder unless penblend is there."""
    has_script = not sys.flags.safe_path and Path(sys.path[0]) != _PACKAGE.parent
    return sys.path[has_script:]


def _start_environment() -> dict[str, str]:
    read_once = {name: value for name, value in os.environ.items() if _READ_ONCE.fullmatch(name)}
    return read_once | {"PYTHONPATH": os.pathsep.join(_libraries())}


def _identity() -> str:
    """Hash all that a process cannot change once it has started: its code, settings and rights."""
    import resource  # which not every platform has

    files = [
        Path(sys.executable),
        *(file for file in _PACKAGE.rglob("*.*") if file.parent.name != "__pycache__"),
        *(library for folder in _libraries() for library in Path(folder).glob("*.dist-info")),
    ]
    limits = resource.RLIMIT_AS, resource.RLIMIT_DATA, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU
    facts = [
        sorted((str(file), file.stat().st_mtime_ns) for file in files),
        sorted(_start_environment().items()),
        sorted(map(os.readlink, Path("/proc/self/ns").glob("[mn][ne]t"))),  # any sandbox, on Linux
        [os.getegid(), os.getgroups(), os.nice(0), *map(resource.getrlimit, limits)],
        sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None,
    ]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _attend(connection: Connection) -> int:
    """Pass on signals and typed lines until the command ends, and give its exit status."""

    def tell(message: bytes) -> None:
        with suppress(OSError):  # it has just ended
            connection.send_bytes(message)

    def interrupt(number: int, _: object) -> None:
        signal.signal(number, lambda *_: os._exit(128 + number))  # should it not listen
        tell(INTERRUPT)

    def suspend(number: int, _: object) -> None:
        tell(SUSPEND)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        signal.signal(number, suspend)
        tell(RESUME)

    handlers: dict[int, Callable[[int, Any], None]] = {
        signal.SIGINT: interrupt,
        signal.SIGTERM: interrupt,
        signal.SIGTSTP: suspend,
    }
    for number, handler in handlers.items():
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, handler)
    with suppress(OSError, EOFError):
        while (message := connection.recv_bytes()).startswith(READ):
            if 0 in wait([0, connection]):  # or else the command has ended in the meantime
                tell(TYPED + os.read(0, int(message.removeprefix(READ))))
        return int(message.removeprefix(STATUS))
    sys.exit(
        "error: The background process was killed, perhaps because the memory ran out. Run the "
        f"command again, with --resume if it has -o. {_SETTING}=0 runs it with no such process."
    )
