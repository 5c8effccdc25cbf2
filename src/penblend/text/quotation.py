"""Direct quotations, and marks and brackets that have lost their partners."""

import re

DOUBLE_QUOTES = re.compile('["“”]')
QUOTATION = re.compile(
    r'(?<![\w=.,!?])"(?=\S)[^"\n]+(?<=\S)"(?!\w)|“[^“”\n]+”|„[^“”\n]+[“”]|«[^«»\n]+»'
    r"|(?<!\w)‘(?:[^‘’\n]|’(?=\w))+’"
)
_PAIRED = ("“", "”"), ("«", "»"), ("(", ")"), ("[", "]")


def unpaired_marks(text: str) -> str:
    """List the kinds of mark that do not come in pairs."""
    quotes = '"„“”' if "„" in text else '"'  # German closes with the mark that opens in English
    found = quotes * (sum(map(text.count, quotes)) % 2)
    for left, right in _PAIRED:
        if left not in quotes and text.count(left) != text.count(right):
            found += left + right
    return found


def without_unpaired_marks(text: str) -> str:
    """Remove the quotation marks of a speech that begins or ends in another sentence."""
    return DOUBLE_QUOTES.sub("", text) if DOUBLE_QUOTES.search(unpaired_marks(text)) else text
