"""A folder of STYLE.txt files, of a subfolder a style, or of source.txt and target.txt."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from penblend.corpus.corpus import PAIR_STYLES, Corpus, style_key
from penblend.corpus.layout import Layout
from penblend.corpus.spool import Texts
from penblend.corpus.text_files import DOCUMENT_KINDS, labelled_sentences
from penblend.documents.formats import BINARY_KINDS
from penblend.errors import PenblendError
from penblend.text.files import kind, read_lines, uncompressed

_TEXT_KINDS = {".txt", ".text", ".md", *DOCUMENT_KINDS}
_NOT_STYLES = {"readme", "license", "licence"}


def read_folder(folder: Path, layout: Layout) -> Corpus:
    files: list[tuple[Path, str]] = []
    skipped: Counter[str] = Counter()
    for path, reason in _walk(folder):
        top, *below = path.relative_to(folder).parts
        if reason:
            skipped[f"{path.relative_to(folder)} ({reason})"] += 1
        else:
            files.append((path, top if below else uncompressed(path).stem))
    if not files:
        raise PenblendError(
            f"{folder} has no text files. It needs STYLE.txt files, or a subfolder for each style."
        )
    plain = not any(kind(path) in DOCUMENT_KINDS for path, _ in files)
    if plain and tuple(sorted(style_key(style) for _, style in files)) == PAIR_STYLES:
        source, target = sorted((path for path, _ in files), key=lambda path: style_key(str(path)))
        corpus = _parallel(source, target, layout)
    else:
        corpus = Corpus.of_rows(_labelled(files, layout, skipped), f"The names in {folder}")
    corpus.skipped.update(skipped)
    return corpus


def _walk(folder: Path) -> Iterator[tuple[Path, str]]:
    """Every file, with the reason to skip it, if there is one."""
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "__MACOSX", "~$")):
            yield path, "hidden"
        elif path.is_dir() and not folder.resolve().is_relative_to(path.resolve()):
            yield from _walk(path)
        elif kind(path) not in _TEXT_KINDS or not path.is_file():
            yield path, "not a text file"
        else:
            yield path, "not part of a style" if path.stem.lower() in _NOT_STYLES else ""


def _labelled(
    files: list[tuple[Path, str]], layout: Layout, skipped: Counter[str]
) -> Iterator[tuple[str, str]]:
    for path, style in files:
        row = None
        try:
            for row in labelled_sentences(path, style, layout, skipped):
                yield row
        except PenblendError as error:
            if kind(path) not in BINARY_KINDS:
                raise
            skipped[str(error).removesuffix(".")] += 1  # one scan must not stop a library
        else:
            skipped.update([f"{path.name} (empty)"] * (row is None))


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
