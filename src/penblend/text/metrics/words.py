"""The words that measures count, so that no system gains or loses by its case or spacing."""

import re
import unicodedata
from collections.abc import Sequence

Words = Sequence[str]

_STRAIGHT_QUOTES = str.maketrans({"’": "'", "“": '"', "”": '"'})
_UNSPACED = (
    r"\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # Thai, Lao, kana and Han: a word a character
)
_LETTER = rf"(?:(?![{_UNSPACED}])[\w\u0300-\u036f\u0900-\u0963\u0966-\u0dff])"
_CLITIC = r"(?:s|d|m|ll|re|ve)\b"
_NEGATION = re.compile(r"(?<=\w)n ?' ?t\b")
_LOOSE_CLITIC = re.compile(rf"(?<=\w )' (?={_CLITIC})")
_WORD = re.compile(rf"n't|'{_CLITIC}|{_LETTER}+(?:-{_LETTER}+)*|\S")


def words(text: str) -> list[str]:
    text = unicodedata.normalize("NFC", text).lower().translate(_STRAIGHT_QUOTES)
    text = text.replace("``", '"').replace("''", '"')
    return _WORD.findall(_LOOSE_CLITIC.sub("'", _NEGATION.sub(" n't", text)))


def bare_words(text: str) -> list[str]:
    """List the words without punctuation."""
    return [word for word in words(text) if any(map(str.isalnum, word))]


def word_parts(text: str) -> list[str]:
    """List the bare words, with those that a hyphen joins, as in "as-tu", taken apart."""
    return bare_words(text.replace("-", " "))


def ngrams(sentence: Words, n: int) -> list[tuple[str, ...]]:
    return [tuple(sentence[start : start + n]) for start in range(len(sentence) - n + 1)]
