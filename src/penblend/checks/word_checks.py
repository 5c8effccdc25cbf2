"""Changes of meaning that show in the words alone. The word lists apply only to English.

They judge the rewrites of an engine that downloads nothing, and tell what a user's pairs change.
"""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from statistics import fmean

from penblend.checks.guards import exact_changes
from penblend.corpus.corpus import Corpus
from penblend.text.faults import Kind
from penblend.text.languages import ENGLISH, language_of
from penblend.text.names import has_term, term_code, terms
from penblend.text.numbers import NUMBER_WORD

# By the names under which a model's config lists the changes that its styles make
KINDS = {
    "punctuation": Kind.PUNCTUATION,
    "language": Kind.LANGUAGE,
    "markup": Kind.MARKUP,
    "negation": Kind.NEGATION,
    "number": Kind.NUMBER,
    "name": Kind.NAME,
    "person": Kind.PERSON,
}

_NEGATION = re.compile(
    r"(?i)n ?['’] ?t\b|\b(?:no(?![,.!])|not|never|ne['’]er|none|nothing|n[ao]ught"
    r"|nobody|nowhere|neither|nor|cannot|without|dunno|idk"
    r"|(?:do|does|did|is|was|were|are|has|have|had|ca|wo|ai|could|would|should)nt)\b"
)
_PERSONS = [
    re.compile(rf"(?i)\b(?:{forms})\b")
    for forms in (
        "i|im|ive|me|my|mine|myself|we|us|our|ours|ourselves|let['’]?s",
        "you|your|youre|yours|yourself|yourselves|u|ur|ya|thou|thee|thy|thine|thyself|ye",
        "he|him|his|himself|she|her|hers|herself",
    )
]
_NUMBER = re.compile(rf"(?i)\d+|\b(?!one\b)(?:{NUMBER_WORD}|hundred|thousand|[mb]illion)\b")
_WORD = re.compile(r"[^\W_]+")
_CAPITALISED_RUN = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_TIMES_OF_DAY = "AM", "PM"
_CALENDAR = """Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April
June July August September October November December""".split()  # noqa: SIM905
_OFTEN = 0.2  # of the pairs
_FEWEST = 10  # pairs
_TIMES_AS_OFTEN = 3
_COUNTED = 2000  # sentences of a style
_PATTERNS = {"negation": _NEGATION, "number": _NUMBER}


def changes(
    source: str, rewritten: str, allowed: Container[str] = (), language: str = ENGLISH
) -> list[str]:
    """List the kinds of change that the rewrite makes, as keys of `KINDS`.

    The `allowed` kinds are left out, and so are the single names that `changes_of_pairs` allows.
    A lost name is left to the guards.
    """
    found = dict.fromkeys(exact_changes(source, rewritten, language), True)
    if language_of(source, language) == ENGLISH:
        old, new = source.casefold(), rewritten.casefold()
        found["negation"] = len(_NEGATION.findall(old)) != len(_NEGATION.findall(new))
        found["name"] = any(name not in allowed for name in _added_names(source, rewritten))
        found["person"] = _swaps_a_person(old, new)
    return [kind for kind in KINDS if found.get(kind) and kind not in allowed]


def _swaps_a_person(source: str, rewritten: str) -> bool:
    """Say whether one grammatical person goes and another comes, as from "my" to "her"."""
    old, new = ({form for form in _PERSONS if form.search(text)} for text in (source, rewritten))
    return bool(old - new and new - old)


def _added_names(source: str, rewritten: str) -> set[str]:
    names = {rewritten[start:end] for start, end in terms(rewritten, doubtful=False)}
    return {f"name {term_code(name)}" for name in names if not _is_implied(name, source, rewritten)}


def _is_implied(name: str, source: str, rewritten: str) -> bool:
    """Say whether the source has the name, or a short form of it such as "weds" or "hr"."""
    if has_term(source, name) or name in _TIMES_OF_DAY or " " in name:  # a quantity is no name
        return True
    had = _WORD.findall(source.casefold())
    if name in _CALENDAR:
        return any(_abbreviates(word, name.casefold()) for word in had)
    runs = (run.split() for run in _CAPITALISED_RUN.findall(rewritten))
    return any(name in run and "".join(w[0] for w in run).casefold() in had for run in runs)


def _abbreviates(word: str, name: str) -> bool:
    return len(word) >= 3 and (name.startswith(word) or word == f"{name[:3]}s")


def usual_changes(found: Iterable[Iterable[str]]) -> set[str]:
    """Given each pair's changes, find those that are so common as to be the style's own."""
    counts = Counter(kind for kinds in found for kind in [*kinds, ""])
    return {kind for kind, count in counts.items() if kind and count > _OFTEN * counts[""]}


def changes_of_pairs(sources: Sequence[str], targets: Sequence[str]) -> set[str]:
    """Find the changes that are usual in all the pairs, or in those where they are at stake.

    A name that many pairs add is the style's own, as when "the LORD" becomes "Yahweh".
    """
    found = {
        pair: changes(*pair) for pair in zip(sources, targets, strict=True) if len({*pair}) > 1
    }
    usual = usual_changes(found.values())
    for kind, pattern in _PATTERNS.items():
        at_stake = [kinds for pair, kinds in found.items() if any(map(pattern.search, pair))]
        if len(at_stake) >= _FEWEST:
            usual |= usual_changes(at_stake) & {kind}
    naming = (pair for pair, kinds in found.items() if "name" in kinds)
    added = Counter(name for pair in naming for name in _added_names(*pair))
    return usual | {name for name, count in added.items() if count >= _FEWEST}


def changes_of_styles(styles: Sequence[Sequence[str]]) -> set[str]:
    """Allow negations or numbers, if one style often has them and another seldom does."""
    usual = set()
    for kind, pattern in _PATTERNS.items():
        shares = [fmean(bool(pattern.search(text)) for text in texts) for texts in styles]
        if max(shares) > max(_OFTEN, _TIMES_AS_OFTEN * min(shares)):
            usual.add(kind)
    return usual


def changes_of_corpus(corpus: Corpus) -> tuple[str, ...]:
    """Find the changes of meaning that a corpus's styles make, as a config holds them."""
    samples = [texts[:: len(texts) // _COUNTED + 1] for texts in corpus.texts.values()]
    return tuple(
        sorted(changes_of_pairs(*samples) if corpus.paired else changes_of_styles(samples))
    )
