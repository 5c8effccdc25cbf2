"""Showing a long run on standard error, and stopping training cleanly."""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING, ClassVar, NamedTuple, Self, TypeVar

from penblend.inference.memory import gigabytes
from penblend.inference.phases import BYTES, Advance

if TYPE_CHECKING:
    from rich.console import Console
    from rich.progress import Progress as Bar

    from penblend.training.loop import Progress

Round = TypeVar("Round", bound=Sized)

_STOPS = (signal.SIGINT, signal.SIGTERM)
# A long job is reported after each tenth of its time so far, within these bounds.
_SHORTEST_SILENCE, _LONGEST_SILENCE = 10.0, 60.0  # seconds
_REDRAW_SECONDS = 0.25


class _Mark(NamedTuple):
    time: float
    done: int


class Meter:
    """It says how far a job has come from a thread of its own, so that no wait is silent."""

    _running: ClassVar[list["Meter"]] = []  # only the last speaks, since the others wait for it

    def __init__(self, doing: str, unit: str = "", total: int | None = None) -> None:
        """With no `unit`, there is nothing to count, and it gives only the time."""
        self.total, self._doing, self._unit = total, doing, unit
        self._began, self._done = time.monotonic(), 0
        self._timed: tuple[_Mark, _Mark] | None = None  # the first batch's end, and the latest's
        self._ended = threading.Event()
        self._reporter = threading.Thread(target=self._report, daemon=True)

    def __enter__(self) -> Self:
        self._running.append(self)
        self._reporter.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._reporter.join()
        self._running.remove(self)

    def advance(self, count: int, timed: bool = True) -> None:
        """Count a finished batch. One from a journal is not `timed`, since it took no work."""
        self._done += count
        if timed:  # the first batch only starts the clock, since its time includes the loading
            mark = _Mark(time.monotonic(), self._done)
            self._timed = (self._timed[0] if self._timed else mark), mark

    def counted(self, rounds: Iterable[Round]) -> Iterator[Round]:
        """Yield the rounds, and count the items of each."""
        for items in rounds:
            self.advance(len(items))
            yield items

    def status(self) -> str:
        """Give the count, with the time left if that is known, or else the time so far."""
        timing = f"{_clock(time.monotonic() - self._began)} so far"
        if not self._unit:
            return f"{self._doing}: {timing}"
        if self._timed and self.total is not None:
            first, last = self._timed
            if first.done < last.done <= self.total:
                pace = (last.time - first.time) / (last.done - first.done)
                timing = f"{_clock(pace * (self.total - last.done))} left"
        counts = [self._done] if self.total is None else [self._done, self.total]
        if self._unit == BYTES:
            return f"{self._doing}: {' of '.join(map(gigabytes, counts))}, {timing}"
        return f"{self._doing}: {' of '.join(f'{n:,}' for n in counts)} {self._unit}, {timing}"

    def _report(self) -> None:
        silence = _SHORTEST_SILENCE
        while not self._ended.wait(silence):
            if self._running[-1] is self:
                with suppress(OSError):  # a full disk is the job's to report
                    sys.stderr.write(f"{self.status()}\n")  # in one piece, beside the job's lines
            tenth = (time.monotonic() - self._began) / 10
            silence = min(max(tenth, _SHORTEST_SILENCE), _LONGEST_SILENCE)


class _BarMeter(Meter):
    """It keeps a bar up to date, in place of writing lines."""

    def _report(self) -> None:
        with _bar() as bar:
            task = bar.add_task(self.status(), total=self.total)
            while not self._ended.wait(_REDRAW_SECONDS):
                bar.update(task, completed=self._done, description=self.status())


@contextmanager
def shown_phase(name: str, unit: str, total: int | None) -> Iterator[Advance]:
    """Show a phase of the library's as a bar on a terminal, and otherwise as occasional lines."""
    with (_BarMeter if _console().is_terminal else Meter)(name, unit, total) as meter:
        yield meter.advance


@cache
def _console() -> "Console":
    """Make the one console of all the bars, so that one may be drawn while another lasts."""
    from rich.console import Console

    return Console(stderr=True)


def _bar() -> "Bar":
    from rich.progress import BarColumn
    from rich.progress import Progress as Bar

    return Bar(
        "{task.description}",
        BarColumn(20),
        console=_console(),
        transient=True,
        redirect_stdout=False,
        disable=not _console().is_terminal,
        refresh_per_second=1 / _REDRAW_SECONDS,
    )


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}:{minutes:02}:{seconds:02}" if hours else f"{minutes}:{seconds:02}"


@contextmanager
def shown_progress(on_stop: str) -> Iterator[Callable[["Progress"], None]]:
    """Show training. Once steps have begun, a signal waits for the step's end, to save the run."""
    handlers = {stop: signal.getsignal(stop) for stop in _STOPS}
    first: list[tuple[float, float]] = []
    stopping: list[int] = []

    def stop_at_once() -> None:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)

    def report(progress: "Progress") -> None:
        now, done = time.monotonic(), progress.fraction
        if not first:
            first.append((now, done))
            for stop in _STOPS:
                signal.signal(stop, lambda number, frame: stopping.append(number))
        seconds = (now - first[0][0]) * (1 - done) / max(done - first[0][1], 1e-9)
        status = f"loss {sum(progress.losses.values()):.2f}, {_clock(seconds)} left"
        bar.update(task, completed=done, description=f"Training: {done:.0%}, {status}")
        if progress.scores or progress.samples:
            print(f"Step {progress.step:,} ({done:.0%}): {status}", file=sys.stderr)
            for style, text in progress.samples.items():
                print(f"  {style}: {text[:140]}", file=sys.stderr)
        if stopping:
            print(on_stop, file=sys.stderr)
            raise KeyboardInterrupt
        if done >= 1:  # no step follows, and the closing score may be long
            stop_at_once()

    try:
        with _bar() as bar:
            task = bar.add_task("Training: preparing", total=1)
            yield report
    finally:
        stop_at_once()
