"""Showing a long run on standard error, and stopping training cleanly."""

import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from penblend.optimisation.loop import Progress

Round = TypeVar("Round", bound=Sized)

_STOPS = (signal.SIGINT, signal.SIGTERM)
_QUIET_SECONDS = 10


def counted(rounds: Iterable[Round], total: int, doing: str) -> Iterator[Round]:
    """Each round is flushed once its lines are printed, and a count follows now and then."""
    began = said = time.monotonic()
    done = 0
    for items in rounds:
        yield items
        sys.stdout.flush()
        done += len(items)
        if 0 < done < total and (now := time.monotonic()) - said >= _QUIET_SECONDS:
            said, left = now, round((now - began) * (total - done) / done)
            status = f"{done:,} of {total:,}, {left // 60}:{left % 60:02} left"
            print(f"{doing}: {status}", file=sys.stderr)


@contextmanager
def shown_progress(on_stop: str) -> Iterator[Callable[["Progress"], None]]:
    """Once steps have begun, a signal waits for the step's end, where the run can be saved."""
    from rich.console import Console
    from rich.progress import BarColumn, TaskProgressColumn, TextColumn
    from rich.progress import Progress as Bar

    console = Console(stderr=True)
    columns = (
        TextColumn("Training"),
        BarColumn(),
        TaskProgressColumn(),
        TextColumn("{task.description}"),
    )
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
        seconds = round((now - first[0][0]) * (1 - done) / max(done - first[0][1], 1e-9))
        status = f"loss {sum(progress.losses.values()):.2f}, {seconds // 60}:{seconds % 60:02} left"
        bar.update(task, completed=done, description=status)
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
        with Bar(
            *columns,
            console=console,
            transient=True,
            disable=not console.is_terminal,
            refresh_per_second=2,
        ) as bar:
            task = bar.add_task("preparing", total=1)
            yield report
    finally:
        stop_at_once()
