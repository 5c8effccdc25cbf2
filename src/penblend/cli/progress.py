"""Showing a training run on standard error, and stopping it cleanly."""

import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from penblend.optimisation.loop import Progress

_STOPS = (signal.SIGINT, signal.SIGTERM)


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
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
