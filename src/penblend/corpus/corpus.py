"""Labelled sentences, however they were read."""

import hashlib
import re
import sys
import unicodedata
import warnings
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, compress
from typing import Self

import numpy as np

from penblend.corpus.spool import Texts, chunked
from penblend.errors import PenblendError, PenblendWarning, TooManyStyles
from penblend.text.files import check_line
from penblend.text.limits import (
    CONTROL_RANGES,
    MAX_ATTRIBUTE_CHARACTERS,
    MAX_BRIEF_CHARACTERS,
    MAX_STYLES,
    MIN_SENTENCES,
    MIN_SENTENCES_A_STYLE,
)

UNLABELLED = "text"  # the one style of data that has no labels
PAIR_STYLES = ("source", "target")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # JSON can hold an emoji that was cut in two
_OUTLIER_TIMES, _OUTLIER_CHARACTERS = 100, 10_000


def tidy(text: str) -> str:
    """Put a text on one line, with single spaces and composed accents."""
    text = " ".join(text.split())
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _HALF_CHARACTER.sub("\ufffd", text))


def style_key(name: str) -> str:
    """Make a key that is equal for names that differ only by case or spaces."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def sentence_hash(text: str) -> int:
    """Hash a sentence, whatever its case and spaces."""
    return zlib.crc32("".join(text.casefold().split()).encode())


@dataclass
class Corpus:
    """Each style's sentences. If `paired`, there are two styles, aligned row by row."""

    texts: Mapping[str, Sequence[str]]
    paired: bool = False
    columns: dict[str, str] = field(default_factory=dict)  # role -> the column that has it
    skipped: Counter[str] = field(default_factory=Counter)  # reason -> count
    order: list[str] = field(default_factory=list)  # each row's style, from `of_rows`
    attributes: Mapping[str, Sequence[str]] = field(default_factory=dict)  # a value for each pair
    ignored: list[str] = field(default_factory=list)  # columns
    descriptions: Mapping[str, str] = field(default_factory=dict)  # of styles
    authors: Counter[str] = field(default_factory=Counter)  # messages, of those left out too

    @property
    def styles(self) -> list[str]:
        return list(self.texts)

    def __len__(self) -> int:
        return sum(map(len, self.texts.values()))

    def sample(self, most: int = 200_000) -> list[str]:
        """Take evenly spaced sentences of every style."""
        stride = len(self) // most + 1
        return [text for sentences in self.texts.values() for text in sentences[::stride]]

    def rows(self) -> list[tuple[str, str]]:
        """List each text with its style, in the order that they were read."""
        remaining = {style: iter(sentences) for style, sentences in self.texts.items()}
        return [(next(remaining[style]), style) for style in self.order]

    def controls(self, pair: int) -> dict[str, str]:
        return {name: values[pair] for name, values in self.attributes.items()}

    def with_sides(self, sides: str | Iterable[str] | None) -> Self:
        """Name the two sides of pairs, from two names or from "SOURCE,TARGET"."""
        if sides is None:
            return self
        listed = sides.split(",") if isinstance(sides, str) else sides
        names = [tidy(str(name)) for name in listed]
        if len(names) != 2 or not all(names) or style_key(names[0]) == style_key(names[1]):
            raise PenblendError("The sides take two different names, such as casual,formal.")
        if not self.paired:
            message = "The sides are ignored: they name the two styles of pairs."
            warnings.warn(message, PenblendWarning, stacklevel=3)
            return self
        return replace(self, texts=dict(zip(names, self.texts.values(), strict=True)))

    def described(self, descriptions: Mapping[str, str]) -> Self:
        """Give styles their descriptions, and add any that has no sentences."""
        if not isinstance(descriptions, Mapping):
            raise PenblendError("Give descriptions as a dict, such as {'text': 'warm and brief'}.")
        known = {style_key(style): style for style in self.styles}
        named = {
            known.get(style_key(str(style)), tidy(str(style))): tidy(str(text))
            for style, text in descriptions.items()
        }
        if not all(
            style and 0 < len(text) <= MAX_BRIEF_CHARACTERS for style, text in named.items()
        ):
            raise PenblendError(
                f"A description needs a style's name, and 1 to {MAX_BRIEF_CHARACTERS} characters."
            )
        texts = {**self.texts, **{style: [] for style in named if style not in self.texts}}
        _check_style_count(len(texts), "The descriptions")
        return replace(self, texts=texts, descriptions=named)

    def digest(self) -> str:
        digest = hashlib.sha256()
        for name, column in chain(self.texts.items(), self.attributes.items()):
            for chunk in chunked(chain([name], column, [""])):
                digest.update("".join(f"{text}\n" for text in chunk).encode())
        return digest.hexdigest()

    def check_trainable(self, fewest: int = MIN_SENTENCES) -> None:
        """Refuse too little text. A described style needs none, unless `fewest` says so."""
        if len(self) < fewest or not self.texts:
            skipped = "".join(f", and skipped {n} {why}" for why, n in self.skipped.most_common(1))
            remedy = (
                f"Training needs at least {fewest}. With fewer, use the default recipe."
                if len(self)
                else "Give a few, or --describe STYLE=DESCRIPTION."
            )
            raise PenblendError(f"Found {len(self)} sentences{skipped}. {remedy}")
        sizes = {
            style: _different(sentences, MIN_SENTENCES_A_STYLE)
            for style, sentences in self.texts.items()
            if fewest or not (self.paired or style in self.descriptions)
        }
        if small := [f"{s!r} has {n}" for s, n in sizes.items() if n < MIN_SENTENCES_A_STYLE]:
            raise PenblendError(
                f"A style is too small: each needs {MIN_SENTENCES_A_STYLE} different sentences, "
                f"and {', '.join(small[:5])}. Add more, remove it, --describe it, or name "
                "another column with --style."
            )

    @classmethod
    def of_rows(cls, rows: Iterable[tuple[str, str]], labels_from: str = "The labels") -> Self:
        """Make a corpus from (text, label). A style is spelled as most of its rows spell it."""
        labels: list[str] = []
        sizes = array("q")
        keys: dict[str, str] = {}
        skipped: Counter[str] = Counter()

        def usable() -> Iterator[str]:
            for number, (text, label) in enumerate(rows, 1):
                check_line(text, f"Row {number}")
                if label not in keys:
                    keys[label] = style_key(label)
                    _check_style_count(len({*keys.values()} - {""}), labels_from)
                if not (text := tidy(text)) or not keys[label]:
                    skipped["rows with no style" if text else "rows with no text"] += 1
                    continue
                labels.append(sys.intern(str(label)))
                sizes.append(len(text))
                yield text

        texts = Texts.of(usable())
        names = {keys[label]: tidy(label) for label, _ in reversed(Counter(labels).most_common())}
        numbers = {key: number for number, key in enumerate(sorted(names))}
        styles = np.fromiter((numbers[keys[label]] for label in labels), np.int16)
        # One pasted dump would otherwise be split into a large share of its style's sentences.
        longest = max(_OUTLIER_TIMES * np.median(sizes or [0]), _OUTLIER_CHARACTERS)
        usual = np.array(sizes) <= longest
        if outliers := int((~usual).sum()):
            skipped[f"rows over {_OUTLIER_TIMES} times the usual length"] = outliers
        groups = {names[key]: texts[usual & (styles == number)] for key, number in numbers.items()}
        order = [names[keys[label]] for label in compress(labels, usual)]
        filled = {style: sentences for style, sentences in groups.items() if sentences}
        return cls(filled, skipped=skipped, order=order)

    @classmethod
    def of_pairs(
        cls,
        rows: Iterable[Sequence[str]],
        names: tuple[str, str] = PAIR_STYLES,
        attributes: Sequence[str] = (),
    ) -> Self:
        """Make a corpus from (source, target), followed by a value for each of `attributes`."""
        skipped: Counter[str] = Counter()

        def usable() -> Iterator[str]:
            for number, row in enumerate(rows, 1):
                check_line(max(row, key=len), f"Row {number}")
                if all(cells := list(map(tidy, row))):
                    yield from cells
                else:
                    skipped[f"pairs with an empty {'attribute' if all(cells[:2]) else 'side'}"] += 1

        cells, width = Texts.of(usable()), 2 + len(attributes)
        values = {
            name: _attribute_values(name, cells[place::width])
            for place, name in enumerate(attributes, 2)
        }
        sides = {names[0]: cells[::width], names[1]: cells[1::width]}
        return cls(sides, True, skipped=skipped, attributes=values)


def _attribute_values(name: str, cells: Sequence[str]) -> Texts:
    """Check an attribute's values, and spell each as most of its rows spell it."""
    if style_key(name) in CONTROL_RANGES:
        raise PenblendError(f"penblend measures a control named {name!r}. Rename that column.")
    counts = Counter(cells)
    usual = {style_key(cell): cell for cell, _ in reversed(counts.most_common())}
    if len(usual) > MAX_STYLES or max(map(len, usual), default=0) > MAX_ATTRIBUTE_CHARACTERS:
        raise PenblendError(
            f"The column {name!r} is unlikely to be an attribute, which has at most {MAX_STYLES} "
            f"different values, of at most {MAX_ATTRIBUTE_CHARACTERS} characters."
        )
    spellings = {cell: usual[style_key(cell)] for cell in counts}
    return Texts.of(map(spellings.__getitem__, cells))


def _check_style_count(count: int, labels_from: str) -> None:
    if count > MAX_STYLES:
        raise TooManyStyles(
            f"{labels_from}: over the limit of {MAX_STYLES} different values, so these are "
            "unlikely to be styles. Name the right column with --style, or keep some with --only."
        )


def _different(texts: Iterable[str], enough: int) -> int:
    found: set[str] = set()
    for text in texts:
        found.add(text)
        if len(found) >= enough:
            break
    return len(found)
