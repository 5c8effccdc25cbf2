"""A chat model's 8-bit weights on disk, so that it is rounded only the first time that it loads."""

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

from penblend.backends.int8 import Int8Linear, RoundedWeight, largest_weight, quantise
from penblend.backends.prompt_cache import PromptCache

_VERSION = 1  # of the way that weights are rounded
_DIGESTED = 64  # numbers of each weight
_INDEX, _PROMPTS = "index.json", "prompts"
_FAILURES = OSError, SafetensorError


class RoundingCache:
    """Its folder is named by a digest of the model, and appears whole or not at all.

    Each layer has a file of its own, so that only one is in memory at a time.
    """

    def __init__(self, model: Any) -> None:
        # Numbers from all over each weight would have much of the model read from disk.
        starts = [weight.flatten()[:_DIGESTED].tolist() for weight in model.parameters()]
        identity = [_VERSION, largest_weight(), starts, model.config.to_json_string()]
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
        """Round the model and keep the result. A full or read-only disk costs only the cache."""
        try:
            staging = tempfile.TemporaryDirectory(prefix=".", dir=_root())
        except OSError:
            return quantise(self._model, trial)
        with staging:
            folder, written = Path(staging.name), {}

            def keep(name: str, weight: RoundedWeight) -> None:
                written[name] = False
                with suppress(*_FAILURES):
                    save_file(weight._asdict(), folder / f"{name}.safetensors")
                    written[name] = True

            quantise(self._model, trial, keep=keep)
            if written and all(written.values()):
                with suppress(OSError):
                    (folder / _INDEX).write_text(json.dumps({"layers": [*written], "notes": notes}))
                    shutil.rmtree(folder.with_name(self._key), ignore_errors=True)  # a damaged one
                    folder.rename(folder.with_name(self._key))
        return None

    def prompts(self) -> PromptCache | None:
        """Open the cache of prompts that goes with these weights, and is removed with them."""
        with suppress(OSError):
            return PromptCache(self._model, _root() / self._key / _PROMPTS)
        return None

    def _layer(self, folder: Path, name: str) -> Int8Linear:
        weight = RoundedWeight(**load_file(folder / f"{name}.safetensors"))
        return Int8Linear(weight, self._model.get_submodule(name).bias)


def _root() -> Path:
    from huggingface_hub import cached_assets_path

    return cached_assets_path("penblend", subfolder="rounded")
