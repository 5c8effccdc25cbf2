"""A stock model's 8-bit weights on disk, so that it is rounded only when it first loads."""

import hashlib
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file

from penblend.inference.int8 import (
    Int8Linear,
    RoundedWeight,
    largest_weight,
    quantise,
    round_layers,
    wide_layers,
)
from penblend.inference.memory import released_in_turn
from penblend.inference.phases import phase

_VERSION = 2  # of the way that weights are rounded and kept
_INDEX = "index.json"
_ABANDONED_SECONDS = 3600  # since a layer was last written into an unfinished folder
_FAILURES = OSError, SafetensorError, ValueError, LookupError


class RoundingCache:
    """Its folder is named for the model's files as they now are, and appears whole or not at all.

    Each layer has a file, so that only one is in memory at a time. Processes take no lock: a
    folder is never changed once it is there, and one that goes while it is read is made again.
    """

    def __init__(self, model: Any, title: str) -> None:
        """The `title` is what reports of progress call the model."""
        source = Path(model.name_or_path).resolve()
        # A digest of the weights themselves would have the whole model read from disk.
        self._stamps = _stamps([*sorted(source.glob("*.safetensors")), source / "config.json"])
        identity = [_VERSION, largest_weight(), self._stamps]
        self._model, self._title = model, title
        self._folder = _root() / hashlib.sha256(repr(identity).encode()).hexdigest()
        # The weights outlive an upgrade of transformers, but what is known of its code does not.
        self._note = self._folder / f"note-for-transformers-{version('transformers')}.json"
        _remove_outdated()

    def note(self) -> Any:
        """Return what `keep_note` kept, or None."""
        with suppress(*_FAILURES):
            return json.loads(self._note.read_bytes())
        return None

    def keep_note(self, note: Any) -> None:
        """Keep a finding about the model beside its weights, if they are kept."""
        with suppress(OSError):
            self._note.write_text(json.dumps(note))

    def restore(self) -> bool:
        """Put the kept layers into the model, and say whether they were all there."""
        layers, exact = {}, wide_layers(self._model)

        def layer(name: str) -> Int8Linear:
            mapped = load_file(self._folder / f"{name}.safetensors")
            # The layer keeps its scales, which would keep the whole file in memory.
            weight = RoundedWeight(mapped["whole"], mapped["scales"].clone())
            return Int8Linear(weight, exact[name].bias)

        try:
            names = json.loads((self._folder / _INDEX).read_bytes())["layers"]
            with (
                phase(f"Loading {self._title}", "layers", len(names)) as advance,
                ThreadPoolExecutor(torch.get_num_threads()) as threads,
            ):
                for name, fast in zip(names, threads.map(layer, names), strict=True):
                    layers[name] = fast
                    advance(1)
        except _FAILURES:
            return False
        for name, fast in layers.items():
            self._model.set_submodule(name, fast)
        return True

    def quantise(self, trial: Callable[[], object]) -> None:
        """Round the model by way of the disk. A full or read-only disk costs only the cache."""
        if self.restore():
            return
        with released_in_turn(self._model):
            with suppress(*_FAILURES):
                self._write(trial)
            if not self.restore():
                quantise(self._model, trial)

    def _write(self, trial: Callable[[], object]) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)  # a damaged one
        _root().mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=_root()) as staging:
            folder, names = Path(staging), set()

            def keep(name: str, weight: RoundedWeight, _: Int8Linear) -> None:
                save_file(weight._asdict(), folder / f"{name}.safetensors")
                names.add(name)

            round_layers(self._model, trial, keep, title=self._title)
            if names:
                index = {"version": _VERSION, "stamps": self._stamps, "layers": sorted(names)}
                (folder / _INDEX).write_text(json.dumps(index))
                folder.rename(self._folder)  # which fails if another process was first


def _stamps(files: Iterable[Path]) -> dict[str, list[int]]:
    return {str(file): [file.stat().st_size, file.stat().st_mtime_ns] for file in files}


def _remove_outdated() -> None:
    """Remove what no later run can use. Files that another process has open stay readable."""
    with suppress(OSError):
        for folder in _root().iterdir():
            if _is_outdated(folder):
                shutil.rmtree(folder, ignore_errors=True)


def _is_outdated(folder: Path) -> bool:
    """Say whether a folder is abandoned, of an earlier version, or for files that have changed."""
    if folder.name.startswith("."):
        return time.time() - folder.stat().st_mtime > _ABANDONED_SECONDS
    with suppress(*_FAILURES):
        index = json.loads((folder / _INDEX).read_bytes())
        if index["version"] != _VERSION:
            return index["version"] < _VERSION
        return index["stamps"] != _stamps(map(Path, index["stamps"]))
    return True


def _root() -> Path:
    from huggingface_hub.constants import HF_ASSETS_CACHE

    return Path(HF_ASSETS_CACHE, "penblend", "default", "rounded").expanduser()
