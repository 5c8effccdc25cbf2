"""The capitals and punctuation of a chat model's rewrite, as its source and style have them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from penblend.language_models.examples import Pair
from penblend.text.quotation import DOUBLE_QUOTES, unpaired_marks, without_unpaired_marks

_FEWEST = 3  # pairs, to be sure of what a style does
_NEARLY_ALL = 0.9
_STOPS = ".", "!", "?"
_APOSTROPHE = re.compile(r"(?<=\w)'(?=\w)")
_QUOTATION = re.compile(r'"([^"]*)"')


@dataclass(frozen=True)
class Finishing:
    capitalises: bool = False
    drops_quotes: bool = False
    keeps_last_mark: bool = False

    @classmethod
    def of(cls, pairs: Sequence[Pair]) -> Self:
        """Find what all of a style's pairs do."""
        old, new = (sum(bool(DOUBLE_QUOTES.search(p[side])) for p in pairs) for side in (0, 1))
        capitalises = bool(pairs) and not any(text[:1].islower() for _, text in pairs)
        unusual = [pair for pair in pairs if _last_mark(pair[0]) not in _STOPS]
        kept = sum(_last_mark(source) == _last_mark(text) for source, text in unusual)
        keeps_last_mark = kept >= max(_FEWEST, _NEARLY_ALL * len(unusual))
        return cls(capitalises, old >= _FEWEST and not new, keeps_last_mark)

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
        return _capitalised(text) if self.capitalises else text


def _last_mark(text: str) -> str:
    return text[-1] if text.endswith((*_STOPS, ",", ";", ":")) else ""


def _capitalised(text: str) -> str:
    """Give a first word its capital, unless it is a code or a name such as iPhone."""
    first = text.partition(" ")[0].rstrip(",")
    is_word = first.islower() and re.sub("['’]", "", first).isalpha()
    return text[0].upper() + text[1:] if is_word else text
