"""What a rewrite must carry over: numbers, links, code, files, quotations, names and terms."""

import re
from collections import Counter
from collections.abc import Container, Sequence

from penblend.text.languages import ENGLISH, language_of
from penblend.text.names import CAPITAL_NOUNS, UNIT, has_term, may_be_name, term_code, terms
from penblend.text.numbers import TEXTING, occurrences, stands_for_a_word
from penblend.text.quotation import QUOTATION
from penblend.text.sentences import Span

TAG = re.compile(r"</?[A-Za-z][^<>]*>")
# Of files. Any word may follow a full stop that lacks its space, so a suffix cannot be guessed.
_SUFFIXES = """
7z apk avi bak bat bib bin bmp c cc cfg conf cpp cs css csv dat db dll dmg doc docx dwg eml env
epub exe gif gitignore go gz h heic hpp htm html ics ini ipynb iso jar java jpeg jpg js json jsonl
jsx kt lock log md mov mp3 mp4 msg odp ods odt parquet pdf pem php png ppt pptx ps1 psd py rar rb
rs rst rtf scss sh sql srt svg swift tar tex tf tif tiff tmp toml ts tsv tsx txt wav webp xls xlsx
xml yaml yml zip
"""
_ALWAYS = [
    r"`[^`]+`",
    r"\*+",
    # Placeholders, and annotations: {{customer}}, ${item}, {Paris|city}, %(name)s, [Paris](city)
    r"\{\{[^{}]*\}\}|\$?\{[^{}]*\}|%(?:\(\w+\)|\d+\$)?[sd]\b|\[[^][]+\]\(\w+\)",
    r"\$[^$\s](?:[^$]{0,200}[^$\s])?\$(?!\d)|\$[A-Za-z_]\w*",  # mathematics, or a variable
    rf"{TAG.pattern}|&#?\w+;",
    r"\]\([^)\s]+\)|[\[\]]",
    r"(?:https?://|www\.)\S*[^\s.,;:!?)]",
    r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+",
    r"(?<![\w.-])[\w-]+(?:\.[\w-]+)*\."  # a link with no scheme
    r"(?:[a-z]{2,}/(?:\S*[^\s.,;:!?)])?|(?:com|org|net|edu|gov|io|uk)\b)",
    # A path from a root, or a file's name after any folders
    r"(?<![\w/<])(?:(?:~|\.{1,2})/|/[\w.-]+/|[A-Za-z]:\\)[\w./\\-]*\w",
    rf"(?<![\w./\\-])(?:[\w.-]+[/\\])*(?:[\w.-]*\.(?i:{'|'.join(_SUFFIXES.split())})|\w+_[\w.-]*\.\w+)\b",
    r"(?<!\w)[@#][A-Za-z_]\w+",
    r"(?<![\w:]):[a-z][a-z0-9_+-]*:(?![\w:])",  # an emoji's code
]
MARKUP = re.compile("|".join(_ALWAYS))
# A number with its sign, code and unit, and capitalised words beside it: 3 May, 12 Elm Street
_NUMBER = (
    r"(?P<number>[$€£¥#+]?(?<![A-Za-z-])[A-Za-z-]*\d[0-9A-Za-z]*(?:[.,:/-][0-9A-Za-z]+)*%?"
    rf"(?: {UNIT}){{0,3}})(?P<name>(?: [A-Z][a-z]+){{0,3}})"
)

_ONE_AMOUNT = rf"[$€£¥#]?\d+(?:[.,:]\d+)*(?:st|nd|rd|th|k|m|bn|%| ?{UNIT})*"
_AMOUNT = re.compile(rf"(?i)(?:{_ONE_AMOUNT}-(?=.*[a-z%]))?{_ONE_AMOUNT}")  # a range needs a unit


class Protected:
    def __init__(
        self,
        given: Sequence[str] = (),
        changeable: Container[int] | None = (),
        language: str = ENGLISH,
        quotations: bool = False,
    ) -> None:
        """`changeable` holds the codes of the names that may change. With None, any may.

        `language` is that of a text which is too short to show its own. With `quotations`, quoted
        words must stay too.
        """
        phrases = [
            rf"(?i:(?<![0-9a-z]){re.escape(term.strip())}(?![0-9a-z]))"
            for term in sorted(given, key=len, reverse=True)
            if term.strip()
        ]
        groups = [*_ALWAYS, _NUMBER], phrases
        self._patterns = [re.compile("|".join(group)) for group in groups if group]
        self._changeable, self.language, self._keeps_quotations = changeable, language, quotations

    def spans(self, text: str) -> list[Span]:
        """The words of one name are one span, so that nothing comes between them."""
        names: list[Span] = []
        for start, end in self._names(text, doubtful=False):
            joins = bool(names) and text[names[-1][1] : start] == " "
            names.append((names.pop()[0] if joins else start, end))
        return self.exact_spans(text) + names

    def exact_spans(self, text: str) -> list[Span]:
        return [match.span() for match in self._matches(text)] + self.quotations(text)

    def quotations(self, text: str) -> list[Span]:
        """Find the direct quotations, if they must stay."""
        return [m.span() for m in QUOTATION.finditer(text)] if self._keeps_quotations else []

    def is_quotation(self, text: str) -> bool:
        """Say whether all of a text's words are quoted, and so must stay."""
        return self._keeps_quotations and not any(map(str.isalpha, QUOTATION.sub("", text)))

    def lost(self, source: str, rewritten: str) -> list[str]:
        """List the terms and the names that the rewrite lacks."""
        return self.lost_terms(source, rewritten) + self.lost_names(source, rewritten)

    def lost_terms(self, source: str, rewritten: str) -> list[str]:
        """List what it lacks of all that takes no guess to find. An amount may be respelled."""
        exact: Counter[str] = Counter()
        numbers: Counter[str] = Counter()
        beside: list[str] = []
        for match in self._matches(source):
            if not (number := match.groupdict().get("number")):
                exact[match[0]] += 1
            elif not stands_for_a_word(source, match.span("number"), rewritten):
                numbers[number] += 1
                if language_of(source, self.language) not in CAPITAL_NOUNS:
                    beside += filter(may_be_name, match["name"].split())
        exact -= Counter(match[0] for match in self._matches(rewritten))
        quantities = (name for name in self._lacking(source, rewritten) if " " in name)
        quoted = (source[start:end] for start, end in self.quotations(source))
        return [
            *(words for words in quoted if _spelling(words) not in _spelling(rewritten)),
            *exact,
            *(term for term, count in numbers.items() if _count(term, rewritten) < count),
            *(term for term in quantities if not occurrences(term, rewritten)),
            *(word for word in beside if not has_term(rewritten, word)),
        ]

    def lost_names(self, source: str, rewritten: str) -> list[str]:
        """List the capitalised words that it lacks. A name may move, or be said fewer times."""
        return [name for name in self._lacking(source, rewritten) if " " not in name]

    def holds(self, name: str) -> bool:
        """Say whether a name must stay."""
        return self._changeable is not None and term_code(name) not in self._changeable

    def _lacking(self, source: str, rewritten: str) -> list[str]:
        found = (source[start:end] for start, end in self._names(source, doubtful=True))
        return [term for term in found if not has_term(rewritten, term)]

    def _matches(self, text: str) -> list[re.Match[str]]:
        found = (match for pattern in self._patterns for match in pattern.finditer(text))
        return [m for m in found if not TEXTING.fullmatch(m.groupdict().get("number") or "")]

    def _names(self, text: str, doubtful: bool) -> list[Span]:
        found = [(a, b) for a, b in terms(text, doubtful) if self.holds(text[a:b])]
        return [] if found and language_of(text, self.language) in CAPITAL_NOUNS else found


def _count(term: str, text: str) -> int:
    """Count an amount however it is spelled, and a code only as it stands, in any case."""
    if _AMOUNT.fullmatch(term):
        return occurrences(re.sub(r"(?<=\d(?:st|nd|rd|th)) .*", "", term), text)  # "3rd time"
    return len(re.findall(rf"(?i)(?<![0-9a-z]){re.escape(term)}(?![0-9a-z])", text))


def _spelling(text: str) -> str:
    """Reduce a text to its words, which is all of a quotation that must stay."""
    return " ".join(["", *re.findall(r"[^\W_]+", text.casefold()), ""])
