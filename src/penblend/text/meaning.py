"""Changes of meaning that show in the words alone. The word lists are English."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from statistics import fmean

from penblend.text.names import NUMBER_WORD, has_term, term_code, terms

REASONS = {
    "punctuation": "only the punctuation would change",
    "negation": "the rewrite would lose or add a negation",
    "number": "the rewrite would lose or add a number",
    "name": "the rewrite would add a name",
    "claim": "the rewrite would lose or add a claim",
}

_NEGATION = re.compile(
    r"(?i)n ?['’] ?t\b|\b(?:no|not|never|ne['’]er|none|nothing|n[ao]ught|nobody|nowhere|neither|nor"
    r"|cannot|without|(?:do|does|did|is|was|are|ca|wo|ai|could|would|should)nt)\b"
)
_NUMBER = re.compile(rf"(?i)\d+|\b(?!one\b)(?:{NUMBER_WORD}|hundred|thousand|[mb]illion)\b")
_WORD = re.compile(r"[^\W_]+")
_OFTEN, _FEWEST = 0.2, 10  # of the pairs; pairs
_TIMES_AS_OFTEN = 3
_PATTERNS = {"negation": _NEGATION, "number": _NUMBER}


def changes(source: str, rewritten: str, free: Container[str] = ()) -> list[str]:
    """Keys of `REASONS`, but for those in `free`. A lost name is left to the protected terms.

    `changes_of_pairs` can also free single names.
    """
    old, new = source.casefold(), rewritten.casefold()
    found = {
        "punctuation": "".join(_WORD.findall(old)) == "".join(_WORD.findall(new)),
        "negation": bool(_NEGATION.search(old)) != bool(_NEGATION.search(new)),
        "number": set(_NUMBER.findall(old)) != set(_NUMBER.findall(new)),
        "name": any(name not in free for name in _added_names(source, rewritten)),
    }
    return [kind for kind, holds in found.items() if holds and kind not in free]


def _added_names(source: str, rewritten: str) -> set[str]:
    names = (rewritten[start:end] for start, end in terms(rewritten, doubtful=False))
    return {f"name {term_code(name)}" for name in names if not has_term(source, name)}


def usual_changes(found: Iterable[Iterable[str]]) -> set[str]:
    """Given each pair's changes, those that are so common as to be the style's own."""
    counts = Counter(kind for kinds in found for kind in [*kinds, ""])
    return {kind for kind, count in counts.items() if kind and count > _OFTEN * counts[""]}


def changes_of_pairs(sources: Sequence[str], targets: Sequence[str]) -> set[str]:
    """Those that are usual in all the pairs, or in the pairs that have a negation or a number.

    A name that many pairs add is the style's own, as when "the LORD" becomes "Yahweh".
    """
    found = {pair: changes(*pair) for pair in zip(sources, targets, strict=True)}
    usual = usual_changes(found.values())
    for kind, pattern in _PATTERNS.items():
        at_stake = [kinds for pair, kinds in found.items() if any(map(pattern.search, pair))]
        if len(at_stake) >= _FEWEST:
            usual |= usual_changes(at_stake) & {kind}
    naming = (pair for pair, kinds in found.items() if "name" in kinds)
    added = Counter(name for pair in naming for name in _added_names(*pair))
    return usual | {name for name, count in added.items() if count >= _FEWEST}


def changes_of_styles(styles: Sequence[Sequence[str]]) -> set[str]:
    """Negations or numbers, if one style often has them and another seldom does."""
    usual = set()
    for kind, pattern in _PATTERNS.items():
        shares = [fmean(bool(pattern.search(text)) for text in texts) for texts in styles]
        if max(shares) > max(_OFTEN, _TIMES_AS_OFTEN * min(shares)):
            usual.add(kind)
    return usual
