"""The keys and values of a chat model's latest prompts on disk, so that each is read only once."""

import hashlib
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from safetensors.torch import load, save
from torch import nn

from penblend.inference.shared_prompt import PromptStates

_KEPT_FILES = 8  # of about 70 MB each, for the default model
_CHECKSUM_BYTES = 32


class PromptCache:
    """A prompt holds the user's examples, so its file is enciphered with the prompt as the key.

    Only someone who has the prompt already can read it.
    """

    def __init__(self, model: nn.Module, folder: Path) -> None:
        """The `folder` belongs to one base, rounded in one way."""
        self._model, self._folder = model, folder

    def states(self, tokens: tuple[int, ...], read: Callable[[], PromptStates]) -> PromptStates:
        """Give the kept states, or `read` and keep them. A full disk costs only the cache."""
        key = repr(tokens).encode()
        path = self._folder / hashlib.sha256(key).hexdigest()
        with suppress(OSError):
            plain = _ciphered(path.read_bytes(), key)
            checksum, data = plain[:_CHECKSUM_BYTES], plain[_CHECKSUM_BYTES:]
            if checksum == hashlib.sha256(data).digest():
                path.touch()
                return {self._model.get_submodule(name): own for name, own in load(data).items()}
        states = read()
        names = {layer: name for name, layer in self._model.named_modules()}
        data = save({names[layer]: own.contiguous() for layer, own in states.items()})
        with suppress(OSError):
            self._write(path, _ciphered(hashlib.sha256(data).digest() + data, key))
        return states

    def _write(self, path: Path, data: bytes) -> None:
        """Write a file whole or not at all, in place of the one that was used longest ago."""
        self._folder.mkdir(exist_ok=True)
        newest_first = sorted(self._folder.iterdir(), key=os.path.getmtime, reverse=True)
        for old in newest_first[_KEPT_FILES - 1 :]:
            old.unlink()
        descriptor, staged = tempfile.mkstemp(dir=self._folder)
        with open(descriptor, "wb") as file:
            file.write(data)
        os.replace(staged, path)


def _ciphered(data: bytes, key: bytes) -> bytes:
    """Encipher or decipher the data, with SHAKE-256 of the key as the keystream."""
    stream = hashlib.shake_256(key).digest(len(data))
    return (np.frombuffer(data, np.uint8) ^ np.frombuffer(stream, np.uint8)).tobytes()
