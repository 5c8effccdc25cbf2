"""The model that `rewrite --as` and `--like` make for one job, with no training and no folder."""

from pathlib import Path
from typing import TYPE_CHECKING

from penblend.corpus.corpus import UNLABELLED, Corpus
from penblend.corpus.reading import read_corpus
from penblend.errors import PenblendError

if TYPE_CHECKING:
    from penblend import Model


def one_off_model(
    description: str | None,
    examples: Path | None,
    teacher: str | None,
    server: str | None,
    requests: int | None,
    device: str,
) -> "Model":
    """Show the chat model a style's description, its examples, or both."""
    from penblend.api.model import Model
    from penblend.api.registry import placed, prompted_engine
    from penblend.inference.endpoint import is_url

    if teacher and is_url(teacher):
        raise PenblendError("Give a server's URL as --server.")
    corpus = read_corpus(examples) if examples else Corpus({})
    if description is not None:
        if len(corpus.styles) > 1 and not corpus.paired:
            raise PenblendError(f"--as describes one style, and {examples} has several.")
        corpus = corpus.described({[UNLABELLED, *corpus.styles][-1]: description})
    return Model(placed(prompted_engine(corpus, teacher), device, server, requests), b"")
