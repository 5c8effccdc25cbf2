"""Which style each file of a folder has, judged by the names."""

import re
import warnings
from collections.abc import Sequence
from pathlib import Path

from penblend.corpus.corpus import UNLABELLED
from penblend.corpus.layout import NO_STYLE, Layout
from penblend.errors import PenblendWarning
from penblend.text.files import kind, uncompressed

PLAIN_TEXT_KINDS = {".txt", ".text"}
_TRAINING = {"train", "training"}
_SPLITS = {*_TRAINING, "dev", "val", "valid", "validation", "tune", "test"}
_TITLE = re.compile(r"\d|\w[\W_]+[^\W_]+[\W_]+\w")  # it has a number, or three words


def file_styles(
    paths: Sequence[Path], folder: Path, layout: Layout, is_alone: bool
) -> dict[Path, str]:
    """Name a style after each subfolder and each loose file, unless the files are articles.

    `is_alone` says that the folder has no mail or chats besides.
    """
    places = _training_places(paths, folder)
    styles = {
        path: top if below else uncompressed(path).stem for path, (top, *below) in places.items()
    }
    loose = [path for path, place in places.items() if len(place) == 1]
    if layout.style == NO_STYLE:
        return dict.fromkeys(styles, UNLABELLED)
    if len({styles[path] for path in loose}) < 2 or layout.only:
        return styles
    are_titles = sum(bool(_TITLE.search(styles[path])) for path in loose) > len(loose) / 2
    kinds = set(map(kind, loose))
    are_articles = are_titles and kinds.isdisjoint({*PLAIN_TEXT_KINDS, ".epub"})
    if are_articles and is_alone and len(loose) == len(places):
        return dict.fromkeys(styles, UNLABELLED)
    if are_titles or not kinds <= PLAIN_TEXT_KINDS:
        message = (
            f"Each file in {folder} is read as a style of its own. If they are all in one style, "
            f"add --style {NO_STYLE}."
        )
        warnings.warn(message, PenblendWarning, stacklevel=1)
    return styles


def data_set_styles(paths: Sequence[Path], folder: Path, layout: Layout) -> dict[Path, str]:
    """Name a style after what tells the files apart, such as the 0 of sentiment.train.0."""
    places = _training_places(paths, folder)
    words = {path: re.split(r"[/._-]", "/".join(place).lower()) for path, place in places.items()}
    training = {path: own for path, own in words.items() if _TRAINING & {*own}}
    words = training or words
    shared = set.intersection(*map(set, words.values())) if len(words) > 1 else set()

    def style(path: Path) -> str:
        top, *below = places[path]
        return top if below else "-".join(w for w in words[path] if w not in shared) or top

    return {path: UNLABELLED if layout.style == NO_STYLE else style(path) for path in words}


def _training_places(paths: Sequence[Path], folder: Path) -> dict[Path, tuple[str, ...]]:
    """Give each file's path in parts. If the subfolders are splits, only training's is read."""
    places = {path: uncompressed(path).relative_to(folder).parts for path in paths}
    tops = {top.lower() for top, *below in places.values() if below}
    if not (tops & _TRAINING and tops <= _SPLITS):
        return places
    return {path: place[1:] for path, place in places.items() if place[0].lower() in _TRAINING}
