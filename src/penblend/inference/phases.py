"""Reporting the slow phases of getting a model ready: downloading, rounding and loading."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

BYTES = "bytes"

Advance = Callable[[int], object]  # counts so many more units as done
# It takes a phase's name, unit and total, and shows the phase for as long as it is entered.
Display = Callable[[str, str, int | None], AbstractContextManager[Advance]]


def phase(name: str, unit: str = "", total: int | None = None) -> AbstractContextManager[Advance]:
    """Report a phase while it lasts. With no `unit`, there is nothing to count."""
    return _displays[-1](name, unit, total)


@contextmanager
def displayed_by(display: Display) -> Iterator[None]:
    """Send the phases of every thread to this display."""
    _displays.append(display)
    try:
        yield
    finally:
        _displays.remove(display)


@contextmanager
def _downloads_only(name: str, unit: str, total: int | None) -> Iterator[Advance]:
    """Give a download the Hub's usual bar, which is all that a Python program is shown."""
    if unit != BYTES:
        yield lambda count: None
        return
    from huggingface_hub.utils import tqdm

    with tqdm(desc=name, total=total, unit="B", unit_scale=True, disable=None) as bar:
        yield bar.update


_displays: list[Display] = [_downloads_only]
