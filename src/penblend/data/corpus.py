"""Labelled sentences, however they were read."""

import hashlib
import re
import unicodedata
import zlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import median
from typing import Self

from penblend.errors import PenblendError
from penblend.limits import MAX_LINE_CHARACTERS, MAX_STYLES, MIN_SENTENCES, MIN_SENTENCES_A_STYLE

UNLABELLED = "text"  # the one style of data that has no labels
PAIR_STYLES = ("source", "target")
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # JSON can hold an emoji that was cut in two
_OUTLIER_TIMES, _OUTLIER_CHARACTERS = 100, 10_000


def tidy(text: str) -> str:
    """One line, with single spaces and composed accents."""
    text = " ".join(text.split())
    return (
        text
        if text.isascii()
        else unicodedata.normalize("NFC", _HALF_CHARACTER.sub("\ufffd", text))
    )


def style_key(name: str) -> str:
    """Names that differ only by case or spaces are one style."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def sentence_hash(text: str) -> int:
    """Equal for sentences that differ only by case or spaces."""
    return zlib.crc32("".join(text.casefold().split()).encode())


def check_line(text: str, place: str) -> None:
    if len(text) > MAX_LINE_CHARACTERS:
        raise PenblendError(
            f"{place} is over the limit of {MAX_LINE_CHARACTERS:,} characters. Break it into lines."
        )


@dataclass
class Corpus:
    """Each style's sentences. If `paired`, there are two styles, aligned row by row."""

    texts: dict[str, list[str]]
    paired: bool = False
    columns: dict[str, str] = field(default_factory=dict)  # role -> the column that has it
    skipped: Counter[str] = field(default_factory=Counter)  # reason -> count
    order: list[str] = field(default_factory=list)  # each row's style, from `of_rows`

    @property
    def styles(self) -> list[str]:
        return list(self.texts)

    def __len__(self) -> int:
        return sum(map(len, self.texts.values()))

    def sample(self, most: int = 200_000) -> list[str]:
        """Evenly spaced sentences of every style."""
        stride = len(self) // most + 1
        return [text for own in self.texts.values() for text in own[::stride]]

    def rows(self) -> list[tuple[str, str]]:
        """(text, style) in the order that they were read."""
        remaining = {style: iter(own) for style, own in self.texts.items()}
        return [(next(remaining[style]), style) for style in self.order]

    def digest(self) -> str:
        digest = hashlib.sha256()
        for style, own in self.texts.items():
            digest.update("\n".join([style, *own, "\n"]).encode())
        return digest.hexdigest()

    def check_trainable(self) -> None:
        if len(self) < MIN_SENTENCES:
            skipped = "".join(f", and skipped {n} {why}" for why, n in self.skipped.most_common(1))
            raise PenblendError(
                f"Found {len(self)} sentences{skipped}. Training needs at least {MIN_SENTENCES}, "
                "and thousands for good results."
            )
        sizes = {style: len(set(own)) for style, own in self.texts.items()}
        if small := [f"{s!r} has {n}" for s, n in sizes.items() if n < MIN_SENTENCES_A_STYLE]:
            raise PenblendError(
                f"A style is too small: each needs {MIN_SENTENCES_A_STYLE} different sentences, "
                f"and {', '.join(small[:5])}. Add more, remove it, or name another column "
                "with --style."
            )

    @classmethod
    def of_rows(cls, rows: Iterable[tuple[str, str]], labels_from: str = "The labels") -> Self:
        """From (text, label). A style is spelled as most of its rows spell it."""
        texts: list[str] = []
        labels: list[str] = []
        keys: dict[str, str] = {}
        corpus = cls({})
        for number, (text, label) in enumerate(rows, 1):
            check_line(text, f"Row {number}")
            if label not in keys:
                keys[label] = style_key(label)
                if len({*keys.values()} - {""}) > MAX_STYLES:
                    raise PenblendError(
                        f"{labels_from}: over the limit of {MAX_STYLES} different values, so "
                        "these are unlikely to be styles. Name the right column with --style."
                    )
            if not (text := tidy(text)) or not keys[label]:
                corpus.skipped["rows with no style" if text else "rows with no text"] += 1
                continue
            texts.append(text)
            labels.append(label)
        names = {keys[label]: tidy(label) for label, _ in reversed(Counter(labels).most_common())}
        # One pasted dump would otherwise be split into a large share of its style's sentences.
        longest = max(_OUTLIER_TIMES * median(map(len, texts or [""])), _OUTLIER_CHARACTERS)
        for text, label in zip(texts, labels, strict=True):
            if len(text) > longest:
                corpus.skipped[f"rows over {_OUTLIER_TIMES} times the usual length"] += 1
            else:
                corpus.order.append(style := names[keys[label]])
                corpus.texts.setdefault(style, []).append(text)
        corpus.texts = {style: corpus.texts[style] for style in sorted(corpus.texts, key=style_key)}
        return corpus

    @classmethod
    def of_pairs(
        cls, pairs: Iterable[tuple[str, str]], names: tuple[str, str] = PAIR_STYLES
    ) -> Self:
        corpus = cls({name: [] for name in names}, paired=True)
        for number, pair in enumerate(pairs, 1):
            check_line(max(pair, key=len), f"Row {number}")
            if all(sides := [tidy(side) for side in pair]):
                for name, side in zip(names, sides, strict=True):
                    corpus.texts[name].append(side)
            else:
                corpus.skipped["pairs with an empty side"] += 1
        return corpus
