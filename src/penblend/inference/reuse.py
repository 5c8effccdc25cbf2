"""Keeping pretrained models loaded from one command to the next, in a process that runs many."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from penblend.inference.downloads import Pinned

Loaded = TypeVar("Loaded")


class _Kept(NamedTuple):
    origin: list[object]
    model: Any


_kept: dict[Callable[..., Any], _Kept] | None = None  # by what loaded each


@contextmanager
def keeping_models() -> Iterator[dict[Callable[..., Any], _Kept]]:
    """Keep the latest model of each kind, and yield those that are kept. Otherwise none is."""
    global _kept
    _kept = {}
    try:
        yield _kept
    finally:
        _kept = None


def reused(load: Callable[..., Loaded], *arguments: object) -> Loaded:
    """Load a model that holds nothing of the user's, unless the same call's result was kept."""
    if _kept is None:
        return load(*arguments)
    if not is_kept_else_freed(load, *arguments):
        _kept[load] = _Kept(_origin(arguments), load(*arguments))
    return _kept[load].model


def is_kept_else_freed(load: Callable[..., Any], *arguments: object) -> bool:
    """Say whether this call's model is kept. Another of its kind is freed, to make room for it."""
    if _kept is None or load not in _kept:
        return False
    if _kept[load].origin == _origin(arguments):
        return True
    del _kept[load]
    gc.unfreeze()  # a model refers to itself, so only a collection frees it
    gc.collect()
    return False


def _origin(arguments: tuple[object, ...]) -> list[object]:
    """List the arguments, and the state of the files in any model's folder that they name."""
    folders = [Path(model.name) for model in arguments if isinstance(model, Pinned)]
    files = [file for folder in folders for file in folder.glob("*") if file.is_file()]
    return [*arguments, {file.resolve(): file.stat().st_ctime_ns for file in files}]
