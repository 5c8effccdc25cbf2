"""Signs that a sample is no whole sentence, whichever engine wrote it."""

import re
from collections import Counter

from penblend.text.metrics.words import bare_words
from penblend.text.quotation import unpaired_marks

_CUT_OFF = re.compile(r"(?:[,(\[]|\b(?:the|an?|and|or)\b[ .]*|\b(?:Mr|Mrs|Dr)\.)$")
_STRAY_START = re.compile(r"\s*(?:[,;:!?)\]}”]|\.(?![.\w])|['’](?:s|ll|re|ve|d|m)\b)")
_SALAD_REPEATS = 3
# An apostrophe also starts 'tis and ends "the boys'", so only these are surely quotation marks.
_OPENING = re.compile(r"‘|(?<![\w'])'(?![Tt](?:is|was|were|will)\b)(?=[A-Z])")
_CLOSING = re.compile(r"(?<=[.,;:!?])['’](?![\w'])")
_MAY_CLOSE = re.compile(r"(?<=\S)['’](?!\w)")
_MAY_OPEN = re.compile(r"‘|(?<!\w)'(?=\w)")


def flaw(text: str) -> str | None:
    """Say how a sample falls short of a whole sentence, if it does."""
    if not any(map(str.isalpha, text)) or "\ufffd" in text:
        return "wordless or garbled"
    if _is_word_salad(text):
        return "made of a few repeated words"
    if _STRAY_START.match(text):
        return "with a stray mark at the start"
    if _CUT_OFF.search(text.rstrip()):
        return "cut off"
    return "with an unbalanced quotation mark or bracket" if _is_unbalanced(text) else None


def _is_word_salad(text: str) -> bool:
    """Say whether one word makes up over half of a text, with no punctuation to give it sense."""
    counts = Counter(bare_words(text))
    most = max(counts.values(), default=0)
    return most >= _SALAD_REPEATS and 2 * most > counts.total() and not re.search("[,;!]", text)


def _is_unbalanced(text: str) -> bool:
    text = text.replace("``", '"').replace("''", '"')
    return bool(
        unpaired_marks(text)
        or any(not _MAY_CLOSE.search(text, mark.end()) for mark in _OPENING.finditer(text))
        or any(not _MAY_OPEN.search(text, 0, mark.start()) for mark in _CLOSING.finditer(text))
    )
