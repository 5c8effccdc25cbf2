"""The files that make up a pretrained model on the Hub, or on a mirror of it."""

import json
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from penblend.inference.phases import Advance

CONFIG = "config.json"

Sizes = dict[str, int | None]  # in bytes, by the name of the file; a mirror may not say

_WEIGHTS, _SHARD_INDEX = "model.safetensors", "model.safetensors.index.json"
_SMALL_KINDS = ".json", ".txt", ".jinja", ".model", ".spm"  # configuration and tokenizer
_VOCABULARIES = [
    *("tokenizer.json", "vocab.json", "vocab.txt", "tokenizer.model", "spiece.model"),
    *("spm.model", "sentencepiece.bpe.model", "source.spm", "target.spm"),
]
# These are asked for one by one, where a mirror has no listing.
_USUAL_FILES = [
    *(CONFIG, "generation_config.json", "tokenizer_config.json", "special_tokens_map.json"),
    *("added_tokens.json", "merges.txt", "chat_template.jinja", "chat_template.json"),
    *(*_VOCABULARIES, _WEIGHTS, _SHARD_INDEX),
]


def needed_files(name: str, revision: str) -> tuple[Path, Sizes]:
    """Find a model's folder in the cache, and the files that it has when it is whole.

    A commit never changes, so the Hub is asked about it only once.
    """
    folder = fetch(name, revision, CONFIG).parent
    listing = _listing(name, folder)
    small = [file for file in listing if file.endswith(_SMALL_KINDS) and "/" not in file]
    weights = weight_files(listing, partial(fetch, name, folder.name))
    return folder, {file: listing.get(file) for file in (*small, *weights)}


def weight_files(files: Collection[str], path_of: Callable[[str], Path]) -> list[str]:
    """Name the one file of weights, or else the shards that their index lists."""
    if _WEIGHTS in files:
        return [_WEIGHTS]
    if _SHARD_INDEX not in files:
        raise FileNotFoundError(f"it has no {_WEIGHTS}.")
    return sorted({*json.loads(path_of(_SHARD_INDEX).read_bytes())["weight_map"].values()})


def fetch(name: str, revision: str, file: str, advance: Advance = lambda count: None) -> Path:
    """Download a file unless it is in the cache, and count its bytes as they come."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import LocalEntryNotFoundError
    from huggingface_hub.utils import tqdm

    class Counter(tqdm):
        def __init__(self, **_: Any) -> None:
            super().__init__(disable=True)

        def update(self, count: Any = 1) -> None:
            advance(count)

        def update_transfer(self, *_: Any, **__: Any) -> None:
            """Ignore Xet's second count, which is of the same bytes on the network."""

        set_transfer_postfix_str = update_transfer

    try:
        return Path(hf_hub_download(name, file, revision=revision or None, tqdm_class=Counter))
    except LocalEntryNotFoundError as error:  # which blames the connection, even for a 404
        raise error.__cause__ or error from None


def ask_size(name: str, commit: str, file: str) -> int | None:
    """Ask the Hub itself for a file's size, whatever the cache knows."""
    from huggingface_hub import get_hf_file_metadata, hf_hub_url

    return get_hf_file_metadata(hf_hub_url(name, file, revision=commit)).size


def _listing(name: str, folder: Path) -> Sizes:
    """List a commit's files, from the Hub's listing or else by asking for the usual ones."""
    from huggingface_hub import get_cached_repo_tree, snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    commit = folder.name
    record = folder.parents[1] / f"penblend-{commit}.json"
    with suppress(OSError, ValueError):
        return json.loads(record.read_bytes())
    with suppress(Exception), disable_progress_bars():  # mirrors refuse a listing in many ways
        snapshot_download(name, revision=commit, allow_patterns=CONFIG)  # which caches it
        if tree := get_cached_repo_tree(name, revision=commit):
            return {file.path: file.size for file in tree}
    try:
        listing = _sizes_by_asking(name, commit, _USUAL_FILES)
    except Exception:
        # A download of ours leaves a listing. Another program's is all that an offline user has.
        present: Sizes = {file.name: file.stat().st_size for file in folder.iterdir()}
        if present.keys().isdisjoint(_VOCABULARIES):
            raise
        return present
    shards = {*weight_files(listing, partial(fetch, name, commit))} - listing.keys()
    listing |= _sizes_by_asking(name, commit, shards)
    with suppress(OSError):
        record.write_text(json.dumps(listing))
    return listing


def _sizes_by_asking(name: str, commit: str, files: Collection[str]) -> Sizes:
    """Find which of these files there are. Only a 404 says that one is absent."""
    from huggingface_hub.errors import HfHubHTTPError

    sizes = {}
    for file in files:
        try:
            sizes[file] = ask_size(name, commit, file)
        except HfHubHTTPError as error:
            if error.response.status_code != 404:
                raise
    return sizes
