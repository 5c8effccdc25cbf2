"""Finding a pretrained model, pinning its revision, and fetching its files."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from penblend.errors import PenblendError
from penblend.inference.hub_files import CONFIG, Sizes, ask_size, fetch, needed_files, weight_files
from penblend.inference.memory import available_memory, gigabytes
from penblend.inference.phases import BYTES, phase
from penblend.storage.folders import FULL_DISK, write_error
from penblend.storage.hub import cause_of

CHAT_MODEL = "HuggingFaceTB/SmolLM3-3B"
PAIRED_BASE = "facebook/bart-base"
STYLED_BASE = "HuggingFaceTB/SmolLM2-360M"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
STYLE_ENCODER = "HuggingFaceTB/SmolLM2-135M"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-base"
VERIFIER_BASE = "cross-encoder/nli-deberta-v3-large"
NAME_FINDER = "dslim/bert-base-NER-uncased"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MULTILINGUAL_ENTAILMENT = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
# The commits that the defaults were measured on
_REVISIONS = {
    CHAT_MODEL: "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    PAIRED_BASE: "aadd2ab0ae0c8268c7c9693540e9904811f36177",
    STYLED_BASE: "f8027fd0eaeea54caa13c31d31b9fdc459c38b49",
    SENTENCE_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    STYLE_ENCODER: "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
    ENTAILMENT_MODEL: "6c749ce3425cd33b46d187e45b92bbf96ee12ec7",
    "cross-encoder/nli-deberta-v3-xsmall": "a150876415327c80daeff35ca6f68f5ed8cf5c24",  # format 2's
    VERIFIER_BASE: "bab4bc7178836f731dcfd18c06ca9def0a137712",
    NAME_FINDER: "301540b48433e31000058882c971ddd7bc726547",
    MULTILINGUAL_ENCODER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    MULTILINGUAL_ENTAILMENT: "b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}

_BYTES_A_ROUNDED_WEIGHT = 1.15  # its 8 bits, and its share of the embeddings and of a batch
_NO_DOWNLOAD = "--recipe tiny needs no download."
_NO_CHAT_MODEL = f"--server URL needs no local chat model, and {_NO_DOWNLOAD}"

_log = logging.getLogger("penblend")


class Pinned(NamedTuple):
    """A model's hub id with a commit, or its folder with no revision."""

    name: str
    revision: str


def pinned(name: str) -> Pinned:
    """Fix which files a name stands for. A default model's commit is known with no network."""
    if name in _REVISIONS:
        return Pinned(name, _REVISIONS[name])
    with reaching(name):
        if _is_folder(name):
            return Pinned(str(_files(Pinned(name, ""))[0].resolve()), "")
        return Pinned(name, fetch(name, "", CONFIG).parent.name)


def later_download(model: Pinned) -> str:
    """Say what the first use of a chat model will download, if anything."""
    size = None
    with suppress(PenblendError), reaching(model.name):
        if not (missing := _missing(*_files(model))):
            return ""
        size = _total(missing)
    what = gigabytes(size) if size else "the chat model"
    return f" Its first use downloads {what}, unless you give --server."


def download(model: Pinned) -> str:
    """Fetch a model's missing files, after saying how large they are, and return its folder.

    Given a hub id in place of the folder, transformers would ask the hub about it at every load.
    """
    with reaching(model.name):
        folder, files = _files(model)
    if missing := _missing(folder, files):
        with reaching(model.name, first := next(iter(missing))):
            ask_size(model.name, folder.name, first)  # so that nothing is announced in vain
        size = _total(missing)
        said = f"{model.name}, which is {gigabytes(size)}" if size else model.name
        _log.warning("Downloading %s.", said)
        with phase(f"Downloading {Path(model.name).name}", BYTES, size) as advance:
            for file in missing:
                with reaching(model.name, file):
                    fetch(model.name, folder.name, file, advance)
    return str(folder)


def check_memory(model: Pinned) -> None:
    """Refuse a chat model that cannot fit in the memory, before it is downloaded."""
    from penblend.inference.int8 import has_int8  # which imports torch

    with reaching(model.name, is_chat=True):
        config = json.loads((_files(model)[0] / CONFIG).read_bytes())
        stored_bytes = 4 if config.get("dtype", config.get("torch_dtype")) == "float32" else 2
    needed = (_BYTES_A_ROUNDED_WEIGHT if has_int8() else 2) * weight_bytes(model) / stored_bytes
    if needed > (available := available_memory(with_swap=True)):
        raise PenblendError(
            f"{model.name} needs at least {gigabytes(needed)} of memory, and {gigabytes(available)}"
            " is available. Close other programs, raise any container's limit, or name a smaller "
            f"chat model, as with --teacher HuggingFaceTB/SmolLM2-1.7B-Instruct.\n{_NO_CHAT_MODEL}"
        )


def weight_bytes(model: Pinned) -> int:
    """Add up the known sizes of a chat model's weights, without downloading them."""
    with reaching(model.name, is_chat=True):
        files = _files(model)[1]
    return sum(size or 0 for file, size in files.items() if file.endswith(".safetensors"))


@contextmanager
def reaching(name: str, file: str = "", is_chat: bool = False) -> Iterator[None]:
    """Turn a failure to fetch or read a model into an error that names it, and the remedy."""
    try:
        yield
    except PenblendError:
        raise
    except Exception as error:  # the hub's client, its transport and safetensors share no class
        if isinstance(error, OSError) and error.errno in FULL_DISK:
            raise write_error(f"{name} into the Hugging Face cache", error) from None
        is_chat = is_chat or name == CHAT_MODEL
        if Path(name).is_dir():
            remedy = "A file of it may be damaged or missing, so copy the folder again."
        elif Path(name).is_absolute():
            remedy = "If it was moved, put its new path in the config.json that names it."
        else:
            remedy = "Check the connection" + ("" if name in _REVISIONS else " and the name")
            remedy += f", and try again. {_NO_CHAT_MODEL if is_chat else _NO_DOWNLOAD}"
        failure = f"download {file} of" if file else "load"
        kind = "chat" if is_chat else "pretrained"
        raise PenblendError(
            f"Cannot {failure} the {kind} model {name!r}: {cause_of(error)}\n{remedy}"
        ) from None


def _is_folder(name: str) -> bool:
    return Path(name).is_dir() or Path(name).is_absolute()


def _files(model: Pinned) -> tuple[Path, Sizes]:
    """Find a model's folder, and the files that it must have."""
    if not _is_folder(model.name):
        return needed_files(*model)
    if not (folder := Path(model.name)).is_dir():
        raise FileNotFoundError("there is no such folder.")
    weights = weight_files([file.name for file in folder.iterdir()], folder.joinpath)
    return folder, {file: (folder / file).stat().st_size for file in weights}


def _missing(folder: Path, files: Sizes) -> Sizes:
    return {file: size for file, size in files.items() if not (folder / file).is_file()}


def _total(files: Sizes) -> int | None:
    return None if None in files.values() else sum(filter(None, files.values()))
