"""The capitals and punctuation of a rewrite, as its source and style have them."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

from penblend.pretrained.examples import Pair
from penblend.text.names import may_be_name
from penblend.text.quotation import DOUBLE_QUOTES, unpaired_marks, without_unpaired_marks

_FEWEST = 3  # pairs, to be sure of what a style does
_NEARLY_ALL = 0.9
_FEW = 0.2  # of the sources, whose last stop may only be that of an abbreviation
_STOPS = ".", "!", "?"
_LAST_STOP = re.compile(r"([.!?])[\"'”’)]*\Z")
_APOSTROPHE = re.compile(r"(?<=\w)'(?=\w)")
_QUOTATION = re.compile(r'"([^"]*)"')


@dataclass(frozen=True)
class Finishing:
    capitalises: bool = False
    drops_quotes: bool = False
    keeps_last_mark: bool = False
    keeps_capital: bool = False
    keeps_stop: bool = False

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Self:
        """Find what all of a style's pairs do."""
        old, new = (sum(bool(DOUBLE_QUOTES.search(p[side])) for p in pairs) for side in (0, 1))
        capitalises = bool(pairs) and not any(text[:1].islower() for _, text in pairs)
        unusual = [pair for pair in pairs if _last_mark(pair[0]) not in _STOPS]
        kept = sum(_last_mark(source) == _last_mark(text) for source, text in unusual)
        keeps_last_mark = kept >= max(_FEWEST, _NEARLY_ALL * len(unusual))
        # Pairs that were made by rule may move a word to the front and leave it in lower case.
        unmoved = [pair for pair in pairs if _first_word(pair[1]) not in pair[0].split()[1:]]
        return cls(
            capitalises,
            old >= _FEWEST and not new,
            keeps_last_mark,
            bool(pairs) and _mostly_kept(unmoved, lambda text: not text[:1].islower()),
            bool(pairs) and _mostly_kept(pairs, lambda text: bool(_LAST_STOP.search(text))),
        )

    def __call__(self, source: str, text: str) -> str:
        """A source that is part of a longer speech has unpaired marks, and so may its rewrite."""
        if self.drops_quotes:
            text = DOUBLE_QUOTES.sub("", text)
        elif not unpaired_marks(source):
            text = without_unpaired_marks(text)
        if "’" in source and "'" not in source:
            text = _APOSTROPHE.sub("’", text)
        if "“" in source and "”" in source and '"' not in source:
            text = _QUOTATION.sub(r"“\1”", text)
        if self.keeps_last_mark and _last_mark(source) not in _STOPS and text.endswith("."):
            text = text.removesuffix(".") + _last_mark(source)
        if self.keeps_stop and text[-1:].isalnum() and (stop := _LAST_STOP.search(source)):
            text += stop[1]
        if self.capitalises or (self.keeps_capital and source[:1].isupper()):
            return _capitalised(_without_moved_capital(source, text))
        return text


def _mostly_kept(pairs: Sequence[Pair], has: Callable[[str], bool]) -> bool:
    """Say whether most targets have a thing where their sources do, or few sources have it."""
    kept = [has(text) for source, text in pairs if has(source)]
    return 2 * sum(kept) >= len(kept) or len(kept) < _FEW * len(pairs)


def _without_moved_capital(source: str, text: str) -> str:
    """Lower a first word such as "The" that has moved inside the sentence, unless it was there."""
    first = _first_word(source)
    inside = re.compile(rf"(?<=[a-z,] ){re.escape(first)}\b")
    is_a_label = len(first) == 1 and text[:1].isupper()  # as in "Option A"
    if is_a_label or may_be_name(first) or not first.istitle() or inside.search(source):
        return text
    return inside.sub(first.lower(), text)


def _first_word(text: str) -> str:
    return text.partition(" ")[0].rstrip(",")


def _last_mark(text: str) -> str:
    return text[-1] if text.endswith((*_STOPS, ",", ";", ":")) else ""


def _capitalised(text: str) -> str:
    """Give a first word its capital, unless it is a code or a name such as iPhone."""
    first = _first_word(text)
    is_word = first.islower() and re.sub("['’]", "", first).isalpha()
    return text[0].upper() + text[1:] if is_word else text
