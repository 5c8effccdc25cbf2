"""A folder of STYLE.txt files, of a subfolder a style, of exports, or of parallel files."""

import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path

from penblend.corpus.corpus import PAIR_STYLES, Corpus, style_key
from penblend.corpus.file_styles import PLAIN_TEXT_KINDS, data_set_styles, file_styles
from penblend.corpus.layout import Layout
from penblend.corpus.messages.authors import Authors
from penblend.corpus.messages.exports import Reader, is_attachment, read_messages, reader_of
from penblend.corpus.messages.mail import DISCARDED, mail_messages
from penblend.corpus.spool import Texts
from penblend.corpus.table_files import TABLE_KINDS
from penblend.corpus.text_files import NotProse, file_sentences, starts_as_prose
from penblend.errors import PenblendError
from penblend.text.documents.formats import BINARY_KINDS, DOCUMENT_KINDS
from penblend.text.files import kind, read_lines

_TEXT_KINDS = {*PLAIN_TEXT_KINDS, *DOCUMENT_KINDS}
_NOT_STYLES = {"readme", "license", "licence"}
HIDDEN = (".", "__MACOSX", "~$")


def read_folder(folder: Path, layout: Layout) -> Corpus:
    paths = list(walk(folder))
    shown = [path for path in paths if not path.name.startswith(HIDDEN)]
    exports = {path: reader for path in shown if (reader := reader_of(path, layout.encoding))}
    reasons = {path: _reason_to_skip(path, folder, exports) for path in paths}
    if any(not reason for reason in reasons.values()):
        documents = [path for path in paths if not reasons[path] and path not in exports]
        styles = file_styles(documents, folder, layout, is_alone=not exports)
    else:  # research data has no suffix, or has its label there
        unknown = [path for path in shown if path not in exports and _is_data(path, layout)]
        styles = data_set_styles(unknown, folder, layout)
        reasons |= dict.fromkeys(unknown, "")
    files = list(styles.items())
    exports = {path: reader for path, reader in exports.items() if not reasons[path]}
    skipped = Counter(
        f"{path.relative_to(folder)} ({reason or 'not in the training split'})"
        for path, reason in reasons.items()
        if path not in styles and path not in exports
    )
    if not files and not exports:
        raise PenblendError(
            f"{folder} has no text files. It needs STYLE.txt files, a subfolder for each style, "
            "or an export of mail or chats."
        )
    plain = not exports and all(kind(path) not in DOCUMENT_KINDS - {".md"} for path, _ in files)
    if plain and tuple(sorted(style_key(style) for _, style in files)) == PAIR_STYLES:
        source, target = sorted(styles, key=lambda path: style_key(styles[path]))
        corpus = _parallel(source, target, layout)
    else:
        corpus = read_files(files, exports, layout, f"The names in {folder}")
    corpus.skipped.update(skipped)
    return corpus


def read_files(
    files: Sequence[tuple[Path, str]], exports: Mapping[Path, Reader], layout: Layout, origin: str
) -> Corpus:
    """Read `files`, each of which comes with its style. In `exports`, each author is a style."""
    skipped: Counter[str] = Counter()
    authors = Authors(read_messages(exports, layout.encoding, skipped), skipped)
    written = authors.labels.counts.copy()
    authors.labels.counts.update(style for _, style in files)
    rows = chain(authors.rows(layout.only), _labelled(files, layout, skipped))
    corpus = authors.labels.corpus(rows, layout.only, origin)
    corpus.authors = written
    corpus.skipped.update(+skipped)
    return corpus


def walk(folder: Path, follow_links: bool = True) -> Iterator[Path]:
    """Yield every file, and every folder that is hidden, unreadable or a link not to follow."""
    for path in sorted(folder.iterdir()):
        entered = (
            os.path.isdir(path)
            and os.access(path, os.R_OK | os.X_OK)
            and not path.name.startswith(HIDDEN)
            and (follow_links or not path.is_symlink())
            and not folder.resolve().is_relative_to(path.resolve())
        )
        yield from walk(path, follow_links) if entered else [path]


def _is_data(path: Path, layout: Layout) -> bool:
    is_other = kind(path) in TABLE_KINDS or path.stem.lower() in _NOT_STYLES
    return not is_other and path.is_file() and starts_as_prose(path, layout.encoding)


def _reason_to_skip(path: Path, folder: Path, exports: Mapping[Path, Reader]) -> str:
    if path.name.startswith(HIDDEN):
        return "hidden"
    if path in exports:
        names = (part.partition(".")[0] for part in path.relative_to(folder).parts)
        is_discarded = exports[path] is mail_messages and any(map(DISCARDED.fullmatch, names))
        return "spam or deleted mail" if is_discarded else ""
    if kind(path) not in _TEXT_KINDS or not path.is_file():
        return "not a text file"
    if path.stem.lower() in _NOT_STYLES or is_attachment(path, folder, exports):
        return "not part of a style"
    return ""


def _labelled(
    files: Sequence[tuple[Path, str]], layout: Layout, skipped: Counter[str]
) -> Iterator[tuple[str, str]]:
    for path, style in files:
        text = None
        try:
            for text in file_sentences(path, layout, skipped):
                yield text, style
        except PenblendError as error:
            if kind(path) not in BINARY_KINDS and not isinstance(error, NotProse):
                raise
            skipped[str(error).removesuffix(".")] += 1  # one scan must not stop a library
        else:
            skipped.update([f"{path.name} (empty)"] * (text is None))


def _parallel(source: Path, target: Path, layout: Layout) -> Corpus:
    sides = [Texts.of(read_lines(path, layout.encoding)) for path in (source, target)]
    for side in 0, 1:
        while sides[side] and not sides[side][-1].strip() and len(sides[0]) != len(sides[1]):
            sides[side] = sides[side][:-1]
    if len(sides[0]) != len(sides[1]):
        raise PenblendError(
            f"{source} has {len(sides[0]):,} lines and {target} has {len(sides[1]):,}. "
            "Parallel files need one line for each pair."
        )
    return Corpus.of_pairs(zip(*sides, strict=True))
