"""Signs that a sample is no whole sentence, whichever engine wrote it."""

import re

_CUT_OFF = re.compile(r"(?:[,(\[]|\b(?:the|an?|and|or)\b[ .]*|\b(?:Mr|Mrs|Dr)\.)$")
_PAIRED = (("“", "”"), ("«", "»"), ("(", ")"), ("[", "]"))
# An apostrophe also starts 'tis and ends "the boys'", so only these are surely quotation marks.
_OPENING = re.compile(r"‘|(?<![\w'])'(?![Tt](?:is|was|were|will)\b)(?=[A-Z])")
_CLOSING = re.compile(r"(?<=[.,;:!?])['’](?![\w'])")
_MAY_CLOSE = re.compile(r"(?<=\S)['’](?!\w)")
_MAY_OPEN = re.compile(r"‘|(?<!\w)'(?=\w)")


def flaw(text: str) -> str | None:
    if not any(map(str.isalpha, text)) or "\ufffd" in text:
        return "wordless or garbled"
    if _CUT_OFF.search(text.rstrip()):
        return "cut off"
    return "with an unbalanced quotation mark or bracket" if _is_unbalanced(text) else None


def _is_unbalanced(text: str) -> bool:
    text = text.replace("``", '"').replace("''", '"')
    if "„" in text:  # German closes a quotation with the mark that opens an English one
        text = re.sub("[„“”]", '"', text)
    return bool(
        text.count('"') % 2
        or any(text.count(left) != text.count(right) for left, right in _PAIRED)
        or any(not _MAY_CLOSE.search(text, mark.end()) for mark in _OPENING.finditer(text))
        or any(not _MAY_OPEN.search(text, 0, mark.start()) for mark in _CLOSING.finditer(text))
    )
