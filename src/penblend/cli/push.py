import sys
from pathlib import Path

import penblend
from penblend.errors import PenblendError


def push(model: Path, name: str, /, *, public: bool = False, with_text: bool = False) -> None:
    """Upload a model, its mappings and its card to the Hugging Face Hub.

    Parameters
    ----------
    model
        The model's folder. Other files in it are not sent.
    name
        The hub id, OWNER/NAME, by which every command can then load it.
    public
        Let anyone download it. A model holds the words of its training text.
    with_text
        Upload a model that holds your examples or descriptions, word for word.
    """
    from penblend.storage.hub import upload

    loaded = penblend.load(model)
    if folders := loaded._config.local_folders:
        raise PenblendError(f"It depends on the folder {folders[0]}, which others do not have.")
    if loaded._config.holds_text and not with_text:
        readers = "anyone" if public else "the Hub, and anyone with access,"
        raise PenblendError(
            f"This model holds your examples or descriptions word for word, and {readers} could "
            "read them. To upload them, add --with-text."
        )
    files = {path: content for path, content in loaded._files().items() if content is not None}
    upload(name, files, public)
    print(f"Uploaded {name}", file=sys.stderr)
