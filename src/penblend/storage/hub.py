"""Model folders on the Hugging Face Hub."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from penblend.errors import PenblendError

_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def is_hub_id(path: Path) -> bool:
    """OWNER/NAME is one only where there is no folder OWNER, so a local path never goes out."""
    return bool(_HUB_ID.fullmatch(path.as_posix())) and not path.parent.exists()


def local_folder(path: Path) -> Path:
    if not is_hub_id(path):
        return path
    from huggingface_hub import hf_hub_download, snapshot_download

    name = path.as_posix()
    with _reaching(f"There is no folder {name}, and the hub does not give a model of that name"):
        config = Path(hf_hub_download(name, "config.json"))
        if b'"format_version"' not in config.read_bytes():  # before fetching another's gigabytes
            raise PenblendError(f"{name} on the hub is not a penblend model.")
        return Path(snapshot_download(name))


def upload(name: str, files: Mapping[str, bytes], public: bool) -> None:
    """In one commit, which also removes mappings that the model no longer has."""
    if not _HUB_ID.fullmatch(name):
        raise PenblendError(f"A hub id is OWNER/NAME, unlike {name!r}.")
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    hub = HfApi()
    with _reaching(f"Cannot upload to {name}; `hf auth login` gives the right to write"):
        hub.create_repo(name, private=not public, exist_ok=True)
        if not public and not hub.repo_info(name).private:
            raise PenblendError(f"{name} exists and is public. Add --public to upload to it.")
        stale = [
            f for f in hub.list_repo_files(name) if f.startswith("mappings/") and f not in files
        ]
        changes: list[CommitOperationAdd | CommitOperationDelete] = [
            *(CommitOperationAdd(path, content) for path, content in files.items()),
            *map(CommitOperationDelete, stale),
        ]
        hub.create_commit(name, changes, commit_message="Upload a penblend model")


@contextmanager
def _reaching(failure: str) -> Iterator[None]:
    try:
        yield
    except PenblendError:
        raise
    except Exception as error:  # the client's errors, and its transport's, share no other class
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise PenblendError(f"{failure}.\n{cause}") from None
