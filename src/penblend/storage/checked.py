"""A folder whose config.json holds a format version and the checksums of its other files."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from penblend.errors import PenblendError
from penblend.storage.config import FORMAT_VERSION
from penblend.storage.folders import last_good
from penblend.storage.hub import is_hub_id
from penblend.storage.names import CONFIG, MAPPINGS, METRICS, WEIGHTS

_LARGEST_CONFIG = 1_000_000
_LFS_POINTER = b"version https://git-lfs"


def names_model(path: Path) -> bool:
    """Say whether a path is a model's folder or a hub id. One that ends like a file's is not."""
    if is_hub_id(path):
        return not path.suffix[1:].isalpha()
    return any((last_good(path) / name).exists() for name in (CONFIG, WEIGHTS))


def mapping_folder(model: Path, name: str) -> Path:
    if not re.fullmatch(r"\w[\w-]{0,63}", name):
        raise PenblendError(f"A mapping's name has only letters, digits, - and _, unlike {name!r}.")
    return model / MAPPINGS / name


def with_config(config: Mapping[str, Any], files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Add to the files a config.json that ties them together."""
    checksums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    document = {"format_version": FORMAT_VERSION, **config, "sha256": checksums}
    return {**files, CONFIG: (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()}


class CheckedFolder:
    def __init__(self, folder: Path) -> None:
        folder = last_good(folder)
        self.folder, self.config_path = folder, folder / CONFIG
        if not self.config_path.is_file():
            reason = f"it has no {CONFIG}" if folder.is_dir() else "there is no such folder"
            raise PenblendError(f"{folder} is not a penblend model: {reason}.")
        try:
            with self.config_path.open("rb") as file:
                self.config: dict[str, Any] = dict(json.loads(file.read(_LARGEST_CONFIG)))
            version = int(self.config.pop("format_version"))
            self.checksums: dict[str, str] = dict(self.config.pop("sha256"))
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            raise PenblendError(f"{self.config_path} is damaged, or not penblend's.") from None
        if not 1 <= version <= FORMAT_VERSION:
            raise PenblendError(
                f"{self.config_path} has format {version}, and this penblend reads formats "
                f"1 to {FORMAT_VERSION}. Upgrade penblend."
            )

    def metrics(self) -> bytes:
        """Read the training scores. No checksum covers them, and a model opens without them."""
        path = self.folder / METRICS
        return path.read_bytes() if path.is_file() else b""

    def read(self, name: str) -> bytes:
        path = self.folder / name
        if not path.is_file():
            raise PenblendError(f"{path} is missing. Copy the whole model folder.")
        with path.open("rb") as file:
            if file.read(len(_LFS_POINTER)) == _LFS_POINTER:
                raise PenblendError(f"{path} is a Git LFS pointer. Run `git lfs pull`.")
            file.seek(0)
            if hashlib.file_digest(file, "sha256").hexdigest() != self.checksums.get(name):
                raise PenblendError(
                    f"{path} does not match its checksum in {CONFIG}: it is damaged, or belongs "
                    "to another model. Copy the model again."
                )
            file.seek(0)
            return file.read()
