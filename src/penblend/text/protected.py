"""What a rewrite must carry over exactly: numbers, links, addresses, code and given terms."""

import re
from collections import Counter
from collections.abc import Sequence

_ALWAYS = [
    r"`[^`]+`",
    r"\*+",
    r"\]\([^)\s]+\)|[\[\]]",
    r"(?:https?://|www\.)\S*[^\s.,;:!?)]",
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    # A number with its sign and code, and a capitalised word beside it: 3 May, 12 Elm Street
    r"[$€£¥#+]?(?<![A-Za-z-])[A-Za-z-]*\d[0-9A-Za-z]*(?:[.,:/-][0-9A-Za-z]+)*%?"
    r"(?: [A-Z][a-z]+){0,3}",
]


class Protected:
    def __init__(self, terms: Sequence[str] = ()) -> None:
        given = [
            rf"(?i:(?<![0-9a-z]){re.escape(term.strip())}(?![0-9a-z]))"
            for term in sorted(terms, key=len, reverse=True)
            if term.strip()
        ]
        self._patterns = [re.compile("|".join(group)) for group in (_ALWAYS, given) if group]

    def spans(self, text: str) -> list[tuple[int, int]]:
        return [match.span() for pattern in self._patterns for match in pattern.finditer(text)]

    def lost(self, source: str, rewritten: str) -> list[str]:
        before, after = (
            Counter(text[start:end] for start, end in self.spans(text))
            for text in (source, rewritten)
        )
        return list(before - after)
