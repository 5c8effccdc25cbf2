"""The warm process, which runs one ordinary command after another and keeps only their models.

`warm_client` starts it. It ends after any command that was interrupted or that crashed, since that
may have left a model or an import half done.
"""

import ctypes
import gc
import io
import json
import os
import re
import signal
import socket
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any
from weakref import WeakSet

from penblend.cli.main import main
from penblend.cli.warm_client import (
    INTERRUPT,
    READ,
    READY,
    STATUS,
    SUSPEND,
    TYPED,
    Command,
)
from penblend.inference.reuse import keeping_models

_INTERRUPTED = 128 + signal.SIGINT  # the exit status
_FIRST_IDLE_SECONDS = 10.0  # in which the command that started this process reaches it
_CACHE = type(cache(print))
# The modules whose caches hold only models and trials of devices
_CACHING_NO_TEXT = {"penblend.checks.verifier", "penblend.inference.devices"}

_caches: WeakSet[Any] = WeakSet()  # which a search cannot find again once they are frozen


class _Client(io.RawIOBase):
    """The process that handed over a command. Reading it reads its terminal.

    The system lets only a job in the foreground read a terminal, and this process is no job.
    """

    def __init__(self, link: socket.socket) -> None:
        self._link, self._connection = link, Connection(os.dup(link.fileno()))
        self.command = Command(*json.loads(self._connection.recv_bytes()))
        self._typed: SimpleQueue[bytes] = SimpleQueue()
        self._is_answered = False
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def readable(self) -> bool:
        return True

    def isatty(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._connection.send_bytes(b"%s%d" % (READ, len(buffer)))
        typed = self._typed.get()
        buffer[: len(typed)] = typed
        return len(typed)

    def answer(self, status: int) -> None:
        """Send the exit status, and hang up."""
        self._is_answered = True
        with self._connection:
            self._connection.send_bytes(b"%s%d" % (STATUS, status))
            with suppress(OSError):  # the client was first
                self._link.shutdown(socket.SHUT_RD)
            self._listener.join()

    def _listen(self) -> None:
        with suppress(OSError, EOFError):
            while message := self._connection.recv_bytes():
                if message == INTERRUPT:
                    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
                elif message == SUSPEND:
                    # PyDLL keeps the interpreter's lock, so every thread waits for the next
                    # message. Unlike SIGSTOP, this also ends if the client is killed.
                    byte = ctypes.create_string_buffer(1)
                    ctypes.PyDLL(None).recv(self._link.fileno(), byte, 1, socket.MSG_PEEK)
                elif message.startswith(TYPED):
                    self._typed.put(message.removeprefix(TYPED))
        if not self._is_answered:  # the client was killed, and so its command must be
            os._exit(1)


def serve(listener: socket.socket, identity: bytes) -> None:
    """Run the commands of this identity, for as long as they come and a model is loaded."""
    listener.settimeout(_FIRST_IDLE_SECONDS)
    with keeping_models() as models:
        while True:
            with listener.accept()[0] as link:
                link.setblocking(True)
                if link.recv(len(identity)) != identity:
                    os._exit(0)  # which hangs up only once the memory is free
                link.sendall(READY)
                files = socket.recv_fds(link, len(READY), 4)[1]
                idle_seconds = _run(_Client(link), files)
            _forget()
            if not (idle_seconds and models):
                return
            listener.settimeout(idle_seconds)


def _run(client: _Client, files: list[int]) -> float:
    """Run a client's command, and give the seconds for which to wait for another."""
    status, idle_seconds = 1, 0.0
    with _standing_in(client, files):
        try:
            main()
        except SystemExit as ending:
            status = ending.code if isinstance(ending.code, int) else 1
            idle_seconds = 0 if status == _INTERRUPTED else client.command.idle_seconds
        except KeyboardInterrupt:
            status = _INTERRUPTED
        except Exception:
            traceback.print_exc()
    client.answer(status)
    return idle_seconds


@contextmanager
def _standing_in(client: _Client, files: list[int]) -> Iterator[None]:
    """Take on a client's streams, folder, arguments and environment, and then let go of them."""
    *streams, folder = files
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.chdir(folder)
    for file in files:
        os.close(file)
    os.umask(client.command.umask)
    os.environ.clear()
    os.environ.update(client.command.environment)
    sys.argv[1:] = client.command.arguments
    source = client if os.isatty(0) else io.FileIO(0, closefd=False)
    sys.stdin = io.TextIOWrapper(io.BufferedReader(source), "utf-8")
    with open(1, "w", closefd=False) as output, redirect_stdout(output):
        yield
        with suppress(OSError):  # the command has reported it
            output.flush()
        with open(os.devnull, "r+b") as nowhere:  # so that whoever reads a pipe sees its end
            for number in range(len(streams)):
                os.dup2(nowhere.fileno(), number)
    sys.stderr.flush()
    sys.stdin = sys.__stdin__
    del sys.argv[1:]
    os.environ.clear()
    os.chdir("/")


def _forget() -> None:
    """Drop all that a command left of its text: in our caches, its patterns and its garbage."""
    _caches.update(found for found in gc.get_objects() if type(found) is _CACHE)
    for found in _caches:
        module = found.__module__ or ""
        if module.startswith("penblend.") and module not in _CACHING_NO_TEXT:
            found.cache_clear()
    re.purge()
    gc.collect()
    gc.freeze()  # so that neither the search nor a collection walks torch again


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # its starter may have ignored it
    try:
        serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2].encode())
    finally:
        os._exit(0)  # however it ends, with no wait for Python to take the models apart
