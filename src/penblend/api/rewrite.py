"""Rewriting for one job, with no training and no folder."""

import os
from collections.abc import Iterable
from typing import Any

from penblend.api.model import Model, Placement
from penblend.api.registry import prompted_engine
from penblend.checks.judge import PROOFREAD
from penblend.corpus.arguments import text_list
from penblend.corpus.corpus import UNLABELLED, Corpus
from penblend.corpus.layout import Layout
from penblend.corpus.reading import Data, read_corpus
from penblend.corpus.tables import is_frame
from penblend.errors import PenblendError
from penblend.inference.devices import Device
from penblend.inference.endpoint import is_url
from penblend.rewriting.results import Rewrite


def rewrite(
    texts: str | Iterable[str],
    *,
    style: str | None = None,
    like: Data | None = None,
    teacher: str | os.PathLike[str] | None = None,
    server: str | None = None,
    requests: int | None = None,
    device: Device = "auto",
    **options: Any,
) -> list[Rewrite]:
    """Rewrite each text into the `style` that you describe in words, or `like` some examples.

    `like` is a file, a list of texts in the style, or (source, target) pairs. `teacher` is another
    chat model, by hub id or folder. `server`, `requests` and `device` are those of `load`, and the
    other options are those of `Model.rewrite`. With `proofread=True`, give no style.
    """
    checked = texts if is_frame(texts) else text_list(texts)
    placement, proofread = Placement(device, server, requests), options.get("proofread", False)
    model = prompted_model(style, like, teacher, placement, proofread=proofread)
    return model.rewrite(checked, **options)


def prompted_model(
    style: str | None,
    like: Data | None,
    teacher: str | os.PathLike[str] | None,
    placement: Placement,
    layout: Layout | None = None,
    proofread: bool = False,
) -> Model:
    """Make a model that shows the chat model a style's description, its examples, or both."""
    if proofread:
        if style is not None or like is not None:
            raise PenblendError("Proofreading changes only errors, so it takes no style.")
        style = PROOFREAD
    if style is None and like is None:
        raise PenblendError("Describe the style as `style`, or give examples of it as `like`.")
    if (chat_model := os.fspath(teacher) if teacher else None) and is_url(chat_model):
        raise PenblendError("Give a server's URL as --server.")
    corpus = Corpus({}) if like is None else read_corpus(like, layout=layout)
    if style is not None:
        if len(corpus.styles) > 1 and not corpus.paired:
            raise PenblendError("A description is of one style, and the examples have several.")
        corpus = corpus.described({[UNLABELLED, *corpus.styles][-1]: style})
    return Model(prompted_engine(corpus, chat_model, *placement), b"", placement)
