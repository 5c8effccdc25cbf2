"""Model folders on the Hugging Face Hub."""

import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from penblend.errors import PenblendError
from penblend.storage.names import CONFIG, OPTIONAL_FILES

_LONGEST_CAUSE = 500
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def is_hub_id(path: Path) -> bool:
    """Recognise OWNER/NAME where there is no folder OWNER, so that no local path goes out."""
    return bool(_HUB_ID.fullmatch(path.as_posix())) and not path.parent.exists()


def local_folder(path: Path) -> Path:
    if not is_hub_id(path):
        return path
    from huggingface_hub import snapshot_download

    name = path.as_posix()
    with _reaching(f"There is no folder {name}, and the hub does not give a model of that name"):
        if not _holds_model(name):  # before fetching another's gigabytes
            raise PenblendError(f"{name} on the hub is not a penblend model.")
        return Path(snapshot_download(name))


def _holds_model(name: str) -> bool:
    from huggingface_hub import hf_hub_download

    return b'"format_version"' in Path(hf_hub_download(name, "config.json")).read_bytes()


def upload(name: str, files: Mapping[str, bytes], public: bool) -> None:
    """Upload in one commit, which also removes the files that only an earlier model had."""
    if not _HUB_ID.fullmatch(name):
        raise PenblendError(f"A hub id is OWNER/NAME, unlike {name!r}.")
    from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi

    hub = HfApi()
    with _reaching(f"Cannot upload to {name}; `hf auth login` gives the right to write"):
        hub.create_repo(name, private=not public, exist_ok=True)
        private, present = hub.repo_info(name).private, hub.list_repo_files(name)
        if not public and not private:
            raise PenblendError(f"{name} exists and is public. Add --public to upload to it.")
        if {*present} - {".gitattributes"} and not (CONFIG in present and _holds_model(name)):
            raise PenblendError(
                f"{name} holds something other than a penblend model. Choose another name."
            )
        if public and private:
            raise PenblendError(
                f"{name} is private, and its history may hold text. To publish, choose a new name."
            )
        ours = (path for path in present if path in OPTIONAL_FILES or path.startswith("mappings/"))
        stale = [path for path in ours if path not in files]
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
        raise PenblendError(f"{failure}.\n{cause_of(error)}") from None


def cause_of(error: Exception) -> str:
    """Put an error on one line. The client puts the reason some lines below the status."""
    return textwrap.shorten(str(error), _LONGEST_CAUSE, placeholder=" …") or type(error).__name__
