"""Everyday text for a model whose corpus was lower-cased or tokenised, and its edits put back."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from penblend.text.differences import matching_blocks
from penblend.text.protected import Protected

_CLINGING = r"(?i:n['’]t\b|['’](?:s|d|m|ll|re|ve)\b|[.,!?;:)]+(?!\S))"  # to the word before
_UNIT = re.compile(rf"(\s*)(\S+?(?:(?<=\w)(?={_CLINGING})|(?!\S)))")
_LOOSE_STOP, _TIGHT_STOP = re.compile(r" [.,!?](?!\S)"), re.compile(r"\w[.,!?](?!\S)")
_NEARLY_ALL = 20  # to one
_MOSTLY = 4  # to one, since tokenised text still has stops such as that of "U.S."


def is_lower_cased(texts: Sequence[str]) -> bool:
    lower = sum(map(str.islower, texts))
    return lower > _NEARLY_ALL * sum(text != text.lower() for text in texts)


def is_uncapitalised(texts: Sequence[str]) -> bool:
    """Say whether most sentences start in lower case. The others may start with a name."""
    return 3 * sum(text[0].islower() for text in texts) > 2 * len(texts)


def is_tokenised(texts: Sequence[str]) -> bool:
    loose, tight = (
        sum(bool(stop.search(text)) for text in texts) for stop in (_LOOSE_STOP, _TIGHT_STOP)
    )
    return loose > _MOSTLY * tight


class _Unit(NamedTuple):
    space: str
    written: str
    folded: str


@dataclass(frozen=True)
class Folding:
    """Spells text as a corpus does, but leaves protected terms as they are."""

    lower_cased: bool
    tokenised: bool
    protected: Protected
    uncapitalised: bool = False  # whether only a sentence's first capital is missing

    def fold(self, text: str) -> str:
        if not (self.lower_cased or self.tokenised or self.uncapitalised):
            return text
        return "".join(
            (u.space or " " * self.tokenised) + u.folded for u in self._units(text)
        ).strip()

    def unfold(self, source: str, rewritten: str) -> str:
        """Make in the source the edits that turned its folded form into `rewritten`."""
        old, new = self._units(source), self._units(rewritten)
        blocks = matching_blocks([unit.folded for unit in old], [unit.folded for unit in new])
        origins = {block.b + k: block.a + k for block in blocks for k in range(block.size)}
        cased, tight = source != source.lower(), not _LOOSE_STOP.search(source)
        text = ""
        for place, (space, word, _) in enumerate(new):
            if (origin := origins.get(place)) is not None:
                word = old[origin].written
            if origin and origins.get(place - 1) == origin - 1:
                space = old[origin].space
            elif tight and re.fullmatch(_CLINGING, word):
                space = ""
            if origin == 0 and place and word.istitle() and word != "I":
                word = old[0].folded
            if (cased and word == "i") or (not place and origin != 0 and source[0].isupper()):
                word = word[0].upper() + word[1:]
            text += space + word
        return text

    def _units(self, text: str) -> list[_Unit]:
        kept = {place for span in self.protected.spans(text) for place in range(*span)}
        units: list[_Unit] = []
        for match in _UNIT.finditer(text):
            (space, word), start = match.groups(), match.start(2)
            if not space and {start - 1, start} <= kept:
                space, before, _ = units.pop()
                word = before + word
            folded = word
            if kept.isdisjoint(range(*match.span(2))):
                folded = word.replace("’", "'") if self.tokenised else word
                is_first = not units and word.istitle() and word != "I"
                if self.lower_cased or (self.uncapitalised and is_first):
                    folded = folded.lower()
            units.append(_Unit(space, word, folded))
        return units


# The Penn Treebank's spellings, and the spaces that tokenising puts beside punctuation
_DETOKENISING = [
    (re.compile(pattern), natural)
    for pattern, natural in [
        (r"(?i)-LRB- ?|\( ", "("),
        (r"(?i) ?-RRB-| \)", ")"),
        (r"`` ?| ?" + "'" * 2, '"'),
        (rf" (?={_CLINGING}|%)", ""),
        (r"(?<=[$€£]) (?=\d)", ""),
    ]
]


def natural(text: str, lower_cased: bool, tokenised: bool) -> str:
    """Give a training text the ordinary spacing and first capital that its corpus lacks."""
    if tokenised:
        for pattern, replacement in _DETOKENISING:
            text = pattern.sub(replacement, text)
    return text[:1].upper() + re.sub(r"\bi\b", "I", text[1:]) if lower_cased else text
