"""A stock model's 8-bit weights on disk, so that it is rounded only when it first loads."""

import hashlib
import json
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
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
)
from penblend.inference.prompt_cache import PromptCache

_VERSION = 1  # of the way that weights are rounded
_INDEX, _PROMPTS = "index.json", "prompts"
_FAILURES = OSError, SafetensorError


class RoundingCache:
    """Its folder is named for the model's files as they now are, and appears whole or not at all.

    Each layer has a file of its own, so that only one is in memory at a time.
    """

    def __init__(self, model: Any) -> None:
        # A digest of the weights themselves would have the whole model read from disk.
        files = sorted(file.resolve() for file in Path(model.name_or_path).glob("*.safetensors"))
        stamps = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
        identity = [_VERSION, largest_weight(), stamps, model.config.to_json_string()]
        self._model, self._key = model, hashlib.sha256(repr(identity).encode()).hexdigest()

    def restore(self) -> dict[str, Any] | None:
        """Put the kept layers into the model and return their notes, or None if there are none."""
        try:
            folder = _root() / self._key
            index = json.loads((folder / _INDEX).read_bytes())
            names, notes = index["layers"], index["notes"]
            with ThreadPoolExecutor(torch.get_num_threads()) as threads:
                layers = list(threads.map(partial(self._layer, folder), names))
        except (*_FAILURES, ValueError, LookupError):
            return None
        for name, layer in zip(names, layers, strict=True):
            self._model.set_submodule(name, layer)
        return notes

    def quantise(self, trial: Callable[[], object], notes: dict[str, Any]) -> None:
        """Round the model by way of the disk. A full or read-only disk costs only the cache."""
        with suppress(*_FAILURES):
            self._write(trial, notes)
        if self.restore() is None:
            quantise(self._model, trial)

    def prompts(self) -> PromptCache | None:
        """Open the cache of prompts that goes with these weights, and is removed with them."""
        with suppress(OSError):
            return PromptCache(self._model, _root() / self._key / _PROMPTS)
        return None

    def _write(self, trial: Callable[[], object], notes: dict[str, Any]) -> None:
        with tempfile.TemporaryDirectory(prefix=".", dir=_root()) as staging:
            folder, names = Path(staging), set()

            def keep(name: str, weight: RoundedWeight, _: Int8Linear) -> None:
                save_file(weight._asdict(), folder / f"{name}.safetensors")
                names.add(name)

            round_layers(self._model, trial, keep)
            if names:
                (folder / _INDEX).write_text(json.dumps({"layers": sorted(names), "notes": notes}))
                shutil.rmtree(folder.with_name(self._key), ignore_errors=True)  # a damaged one
                folder.rename(folder.with_name(self._key))

    def _layer(self, folder: Path, name: str) -> Int8Linear:
        mapped = load_file(folder / f"{name}.safetensors")
        # The layer keeps its scales, which would keep the whole file in memory.
        weight = RoundedWeight(mapped["whole"], mapped["scales"].clone())
        return Int8Linear(weight, self._model.get_submodule(name).bias)


def _root() -> Path:
    from huggingface_hub import cached_assets_path

    return cached_assets_path("penblend", subfolder="rounded")
