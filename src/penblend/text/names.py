"""Names, and quantities in words: terms that a rewrite keeps unless its pairs changed them.

Names are found by their capitals, so this needs no model. The word lists are English.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from penblend.text.numbers import NUMBER_WORD
from penblend.text.sentences import Span

UNIT = (
    r"(?:(?:star|dollar|buck|cent|euro|pound|ounce|gram|kilo|lit(?:re|er)|met(?:re|er)|mile|yard|"
    r"degree|second|minute|min|hour|hr|day|night|week|wk|month|year|yr|"
    r"time|hundred|thousand|million|"
    r"billion|lb)s?|percent|inch(?:es)?|f(?:oo|ee)t|[kcm]m|[km]g|ml|oz|mph|[ap]m|o'clock|off)\b"
)
CAPITAL_NOUNS = "de", "lb"  # languages in which a capital shows no name

_CALENDAR = """january february march april may june july august september october november december
monday tuesday wednesday thursday friday saturday sunday""".split()  # noqa: SIM905
_QUANTITY = re.compile(
    rf"(?i)\b(?!one (?:day|time|night)\b)(?:{NUMBER_WORD}[ -])+{UNIT}(?: {UNIT})*"
)
_WORD = re.compile(r"(?<!\w)[^\W\d_]{2,}(?!\w|-\d)")
_OPENING = re.compile(
    r"""(?:^|(?<!\bMr)(?<!\bMs)(?<!\bDr)(?<!\bSt)(?<!\bMrs)[.!?:;“‘"(—\n])\W*\Z"""
)
_VERB_AND_NAME = re.compile(r"\w{3,}ed |\w+(?: [A-Z]\w+)+[.!]|\w+[^\w ]")  # Loved Cold Stone.
_SUBJECT_OF = re.compile(r"(?: (?:was|is|has|had|said|says|and I)|['’]s)\b|\Z")
_FUNCTION_WORDS = """
a about after all also although an and another any anyone anything are as at be because before
both but by can could dear did do does each even ever every everybody everyone everything few
for from had has have he hello her here hers hi his how however if in is it its just let like
many maybe me mine more most much my neither never no nobody none nor not nothing now of oh ok
on once one only or other our ours please she should since so some somebody someone something
still such thank thanks that the their them then there therefore these they this those though
thus to today tomorrow unless until was we well were what when where whether which while who why
with would yes yesterday yet you your yours
"""
_COMMON = frozenset(_FUNCTION_WORDS.split())
_LONGEST_NAME = 4  # words
_LONGEST_ACRONYM, _LOOKBACK = 4, 12
_MOSTLY_CAPITALS, _HEADLINE_WORDS, _SHORT_WORD = 0.8, 5, 4
_FEWEST_CHANGES, _MOST_TERMS = 2, 20_000


def term_code(term: str) -> int:
    """A model keeps these, and not the names themselves."""
    return zlib.crc32(term.casefold().encode())


@lru_cache(maxsize=16)  # a source is compared with each of its candidates in turn
def terms(text: str, doubtful: bool) -> list[Span]:
    """Each word of a name, and each quantity. A sentence's lone first word is `doubtful`."""
    return sorted([*_names(text, doubtful), *(m.span() for m in _QUANTITY.finditer(text))])


def capitalised(text: str) -> list[str]:
    """List the words that have a capital and could be names, wherever they stand."""
    return [word for word in _WORD.findall(text) if word != word.lower() and may_be_name(word)]


def name_words(text: str) -> list[str]:
    """List a text's words, less any initials, if it is a few capitalised words and no sentence."""
    words = capitalised(text)
    is_bare = len(text.split()) <= _LONGEST_NAME and not re.search(r"\d|[.!?]$", text)
    return words if is_bare and words == _WORD.findall(text) else []


def has_term(text: str, term: str) -> bool:
    """Find a term as whole words. A month or a weekday may be spelled out."""
    in_full = (name for name in _CALENDAR if len(term) > 2 and name.startswith(term.casefold()))
    forms = "|".join([re.escape(term), *in_full])
    return bool(re.search(rf"(?i)(?<![^\W\d_])(?:{forms})(?![^\W\d_])", text))


def changed_terms(pairs: Iterable[tuple[str, str]]) -> tuple[int, ...]:
    """The codes of those that the pairs, in either direction, change more often than not."""
    kept: Counter[int] = Counter()
    changed: Counter[int] = Counter()
    for pair in pairs:
        for text, other in pair, pair[::-1]:
            lowered = other.casefold()
            for start, end in terms(text, doubtful=True):
                term = text[start:end]
                (kept if term.casefold() in lowered else changed)[term_code(term)] += 1
    often = changed.most_common(_MOST_TERMS)
    return tuple(sorted(code for code, n in often if n >= max(_FEWEST_CHANGES, kept[code])))


def _names(text: str, doubtful: bool) -> Iterator[Span]:
    words = list(_WORD.finditer(text))
    if text.isupper() or _is_headline([word[0] for word in words]):
        return
    named = [word for word in words if word[0] != word[0].lower() and may_be_name(word[0])]
    starts = {word.start() for word in named}
    for word in named:
        start, end = word.span()
        if (
            not _OPENING.search(text, max(start - _LOOKBACK, 0), start)
            or (end + 1 in starts and not _VERB_AND_NAME.match(text, start))
            or not word[0].istitle()
            or (doubtful and _SUBJECT_OF.match(text, end))
        ):
            yield start, end


def _is_headline(words: list[str]) -> bool:
    """Which leaves only a few short words without a capital."""
    small = [word for word in words if word == word.lower()]
    mostly = len(words) - len(small) >= _MOSTLY_CAPITALS * len(words)
    return mostly and len(words) >= _HEADLINE_WORDS and all(len(w) <= _SHORT_WORD for w in small)


def may_be_name(word: str) -> bool:
    """Rule out a function word, and a long word in capitals, which is only shouted."""
    return word.lower() not in _COMMON and not (word.isupper() and len(word) > _LONGEST_ACRONYM)
