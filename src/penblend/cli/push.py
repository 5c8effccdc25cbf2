import sys
import warnings
from pathlib import Path

import penblend
from penblend.errors import PenblendError, PenblendWarning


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
        Publish a model even though it holds your sentences, word for word.
    """
    from penblend.storage.hub import upload

    loaded = penblend.load(model)
    if folders := loaded._config.local_folders:
        raise PenblendError(f"It depends on the folder {folders[0]}, which others do not have.")
    if loaded._config.holds_text:
        if public and not with_text:
            raise PenblendError(
                "This model holds your sentences word for word. To let anyone read them, add "
                "--with-text."
            )
        readers = "anyone" if public else "anyone with access"
        message = f"This model holds its examples word for word, and {readers} can read them."
        warnings.warn(message, PenblendWarning, stacklevel=1)
    files = {path: content for path, content in loaded._files().items() if content is not None}
    upload(name, files, public)
    print(f"Uploaded {name}", file=sys.stderr)
