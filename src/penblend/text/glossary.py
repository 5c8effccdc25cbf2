"""Terms to keep, and terms to avoid with what to say instead."""

import re
from collections.abc import Iterator, Mapping

from penblend.text.context import term_pattern
from penblend.text.protected import MARKUP
from penblend.text.quotation import QUOTATION
from penblend.text.sentences import spliced


class Glossary:
    """Each term has what to say in its place, or else "" if it is to be kept."""

    def __init__(self, entries: Mapping[str, str]) -> None:
        self.kept = [instead or term for term, instead in entries.items()]
        # The longest match wins, so a wanted term shields an avoided one that is inside it.
        every = {**dict.fromkeys(self.kept, ""), **entries}
        self._entries = sorted(every.items(), key=lambda entry: (-len(entry[0]), not entry[1]))
        self._pattern = re.compile("|".join(f"({term_pattern(t)})" for t, _ in self._entries))

    def breaches(self, text: str) -> dict[str, str]:
        """Give each avoided term of a text as it is spelled there, with what to say instead."""
        return {match[0]: instead for match, instead in self._breaches(text)}

    def applied(self, text: str) -> str:
        """Replace the avoided terms, except in quotations, code, links and the like."""
        found = list(self._breaches(text))
        return spliced(text, [match.span() for match, _ in found], [new for _, new in found])

    def _breaches(self, text: str) -> Iterator[tuple[re.Match[str], str]]:
        if not self._entries:
            return
        spans = (m.span() for pattern in (MARKUP, QUOTATION) for m in pattern.finditer(text))
        fixed = {place for span in spans for place in range(*span)}
        for match in self._pattern.finditer(text):
            assert match.lastindex
            term, instead = self._entries[match.lastindex // 2]
            if not instead or match.start() in fixed:
                continue
            if match[match.lastindex + 1]:
                instead += "es" if instead.endswith(("s", "x", "ch", "sh")) else "s"
            if match[0][0].isupper() and term[0].islower() and instead.islower():
                instead = instead[0].upper() + instead[1:]
            if instead != match[0]:
                yield match, instead
