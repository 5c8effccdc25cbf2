"""Finding a pretrained model, pinning its revision, and fetching its weights."""

import json
import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from penblend.errors import PenblendError
from penblend.storage.hub import cause_of

CHAT_MODEL = "HuggingFaceTB/SmolLM3-3B"
PAIRED_BASE = "facebook/bart-base"
STYLED_BASE = "HuggingFaceTB/SmolLM2-360M"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"
NAME_FINDER = "dslim/bert-base-NER-uncased"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
# The commits that the defaults were measured on
_REVISIONS = {
    CHAT_MODEL: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    PAIRED_BASE: "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    STYLED_BASE: "f8027fd0eaeea54caa13c31d31b9fdc459c38b49",
    SENTENCE_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ENTAILMENT_MODEL: "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",  # format 2's
    NAME_FINDER: "301540b48433e31000058882c971ddd7bc726547",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    MULTILINGUAL_ENTAILMENT: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}

_WEIGHTS = "model.safetensors"
_SHARD_INDEX = "model.safetensors.index.json"
_SMALL_FILES = ["*.json", "*.txt", "*.jinja", "*.model", "*.spm"]  # configuration and tokenizer
_MEMORY_FOR_A_BYTE = 1.0  # of 16-bit weights: their 8-bit copy, float32 embeddings and a batch
_ALTERNATIVES = "--server URL needs no local chat model, and --recipe tiny needs no download."

_log = logging.getLogger("penblend")


class Pinned(NamedTuple):
    """A model's hub id with a commit, or its folder with no revision."""

    name: str
    revision: str


def pinned(name: str) -> Pinned:
    """Fix which files a name stands for. A default model's commit is known with no network."""
    if name in _REVISIONS:
        return Pinned(name, _REVISIONS[name])
    if Path(name).is_dir() or Path(name).is_absolute():
        _weight_sizes(Pinned(name, ""))
        return Pinned(str(Path(name).resolve()), "")
    from huggingface_hub import hf_hub_download

    with reaching(name):
        return Pinned(name, Path(hf_hub_download(name, "config.json")).parent.name)


def later_download(model: Pinned) -> str:
    """Say what the first use of a model will download, if anything."""
    try:
        size = sum(size for size, is_here in _weight_sizes(model).values() if not is_here)
    except PenblendError:
        return " Its first use downloads the chat model, unless you give --server."
    return f" Its first use downloads {gigabytes(size)}, unless you give --server." if size else ""


def download(model: Pinned) -> str:
    """Fetch a model's missing files, after saying how large they are, and return its folder.

    Given a hub id in place of the folder, transformers would ask the hub about it at every load.
    """
    files = _weight_sizes(model)
    if Path(model.name).is_dir():
        return model.name
    from huggingface_hub import hf_hub_download, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    revision = model.revision or None
    missing = {file: size for file, (size, is_here) in files.items() if not is_here}
    if missing:
        _log.warning("Downloading %s, which is %s.", model.name, gigabytes(sum(missing.values())))
    with reaching(model.name):
        for file in missing:
            hf_hub_download(model.name, file, revision=revision)
        with disable_progress_bars():  # which would show even when nothing is missing
            return snapshot_download(
                model.name, revision=revision, allow_patterns=_SMALL_FILES, ignore_patterns="*/*"
            )


def check_memory(model: Pinned) -> None:
    """Refuse a chat model that would not fit in the free memory, before it is downloaded."""
    import psutil

    needed = _MEMORY_FOR_A_BYTE * weight_bytes(model)
    free = psutil.virtual_memory().available + psutil.swap_memory().free
    if needed > free:
        raise PenblendError(
            f"{model.name} needs about {gigabytes(needed)} of memory, and {gigabytes(free)} is "
            "free. Close other programs, or name a smaller chat model, as with --teacher "
            f"HuggingFaceTB/SmolLM2-1.7B-Instruct.\n{_ALTERNATIVES}"
        )


def weight_bytes(model: Pinned) -> int:
    """Find the size of a model's weights, without downloading them."""
    return sum(size for size, _ in _weight_sizes(model).values())


def gigabytes(size: float) -> str:
    """Write a count of bytes for people to read."""
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{math.ceil(size / 1e6)} MB"


def _weight_sizes(model: Pinned) -> dict[str, tuple[int, bool]]:
    """Find each file of weights, with its size and whether it is on this machine."""
    folder = Path(model.name)
    if folder.is_dir():
        if not any((folder / file).is_file() for file in (_WEIGHTS, _SHARD_INDEX)):
            raise PenblendError(f"Cannot load the base {model.name!r}: it has no {_WEIGHTS}.")
        return {
            file.name: (file.stat().st_size, True) for file in folder.glob("model*.safetensors")
        }
    if folder.is_absolute():
        raise PenblendError(
            f"Cannot load the base {model.name!r}: there is no such folder. If it was moved, put "
            "its new path in the config.json of the model that names it."
        )
    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    revision = model.revision or None

    def size(file: str) -> tuple[int, bool]:
        if isinstance(path := try_to_load_from_cache(model.name, file, revision=revision), str):
            return Path(path).stat().st_size, True
        remote = hf_hub_download(model.name, file, revision=revision, dry_run=True)
        return remote.file_size or 0, False

    with reaching(model.name):
        if not isinstance(try_to_load_from_cache(model.name, _SHARD_INDEX, revision=revision), str):
            try:
                return {_WEIGHTS: size(_WEIGHTS)}
            except RemoteEntryNotFoundError:
                pass
        index = Path(hf_hub_download(model.name, _SHARD_INDEX, revision=revision))
        return {
            f: size(f) for f in sorted({*json.loads(index.read_bytes())["weight_map"].values()})
        }


@contextmanager
def reaching(name: str) -> Iterator[None]:
    """Turn a failure to fetch or read a pretrained model into an error that names the remedy."""
    try:
        yield
    except PenblendError:
        raise
    except Exception as error:  # the hub's client, its transport and safetensors share no class
        remedy = (
            "A file of it may be damaged or missing, so copy the folder again."
            if Path(name).is_dir()
            else f"Check its name and the connection. {_ALTERNATIVES}"
        )
        raise PenblendError(f"Cannot load the base {name!r}: {cause_of(error)}\n{remedy}") from None
