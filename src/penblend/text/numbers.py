"""Numbers by their value, so that "6" is "six" and "2pm" is "2:00 PM". The words are English."""

import re

_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
fifteen sixteen seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_VALUES = {word: value for value, word in enumerate(_ONES)}
_VALUES |= {word: 20 + 10 * place for place, word in enumerate(_TENS)}
NUMBER_WORD = f"(?:{'|'.join(_VALUES)})"
_SCALES = {"hundred", "thousand", "million", "billion"}
_UNDER_100 = rf"(?:(?:{'|'.join(_TENS)})[ -](?:{'|'.join(_ONES[1:10])})|{NUMBER_WORD})\b"
_UNDER_1000 = rf"(?:(?:{_UNDER_100}|a) hundred\b(?: (?:and )?{_UNDER_100})?|{_UNDER_100})"
_OVER_1000 = rf"(?:{_UNDER_1000}|a|(?<![.,])\d+) thousand\b(?:,? (?:and )?{_UNDER_1000})?"
_SPELLED = re.compile(rf"\b(?:{_OVER_1000}|{_UNDER_1000})")
_SOUNDS_LIKE = {"2": "too?", "4": "for"}
_CURRENCY_SIGN = re.compile(r"[$€£¥]")
_CURRENCY = re.compile(
    r"(?i)[$€£¥]|(?<![a-z])(?:dollar|buck|cent|pound|quid|pence|euro?|yen|usd|gbp|grand)s?\b"
)
# Words that texting spells with a digit. In capitals, such as B4, they are codes.
TEXTING = re.compile(r"\b(?:b4|(?:gr|l|m|w)8[rs]?|2(?:day|nite|night|mor+ow?)|4(?:get|got|ever))\b")
_THOUSANDS = re.compile(r"\b(\d{1,3}(?:\.\d)?)k\b")
_PART = re.compile(r"[$€£¥%+]|\d+(?:[.,:/]\d+)*|[^\W\d_]+")
_FILLERS = [
    re.compile(r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\d):00(?![\d:])|(?<=\d),(?=\d{3}\b)"),
    re.compile(r"(?<=\b[ap])\.(?=m\b)"),
    re.compile(r"\b(?:to|and|until|through) (?=\d)"),  # so that a range may be spelled out
]
_UNITS = {"min": "minute", "hr": "hour", "wk": "week", "yr": "year", "percent": "%"}
_UNITS |= {"metre": "m", "meter": "m", "bn": "billion"}
_BARE_M = "m", "million", "minute", "mile", "month"  # which the verifier tells apart
_MONEY_IN_M = re.compile(r"([$€£¥][\d.,]+) ?m\b")
_ALTERING = {*_SCALES, "off"}  # after an amount, which is then another


def spelling_free(text: str) -> list[str]:
    """Cut a text into numbers, signs and words, each in one spelling of its own."""
    text = _SPELLED.sub(_in_digits, TEXTING.sub("", text).casefold())
    text = _THOUSANDS.sub(lambda match: f"{float(match[1]) * 1000:.0f}", text)
    text = _MONEY_IN_M.sub(r"\1 million", text)
    for filler in _FILLERS:
        text = filler.sub("", text)
    parts = (part.removesuffix("s") if len(part) > 2 else part for part in _PART.findall(text))
    return [_UNITS.get(part, part) for part in parts]


def occurrences(term: str, text: str) -> int:
    """Count how often a text has a number or a code, however either spells it."""
    wanted, parts = spelling_free(term), spelling_free(text)
    forms = [[*wanted[:-1], unit] for unit in _BARE_M] if wanted[-1:] == ["m"] else [wanted]
    ends = (n for n in range(len(wanted), len(parts) + 1) if parts[n - len(wanted) : n] in forms)
    found = sum(_ALTERING.isdisjoint(parts[end : end + 1]) for end in ends)
    is_ordinal = re.fullmatch(r"(10|[1-9])(?:st|nd|rd|th)", term)
    return found + (parts.count(_ORDINALS[int(is_ordinal[1]) - 1]) if is_ordinal else 0)


def lacks_a_number(text: str, other: str) -> bool:
    """Say whether a text lacks a value that the other states. One is often no count, so may go."""
    has = set(spelling_free(text))
    has |= {str(value) for value, word in enumerate(_ORDINALS, 1) if word in has}
    has |= {"million"} if "m" in has else set()
    has |= {m[0] for m in re.finditer(r"\d+", other) if stands_for_a_word(other, m.span(), text)}
    stated = {part for part in spelling_free(other) if part[0].isdigit() or part in _SCALES}
    return not stated <= {*has, "1"}


def stands_for_a_word(text: str, span: tuple[int, int], rewritten: str) -> bool:
    """Say whether a digit is spelled, between its neighbours, as the word that it sounds like."""
    start, end = span
    if not (word := _SOUNDS_LIKE.get(text[start:end])):
        return False
    before, after = (
        re.escape("".join(w)) for w in (text[:start].split()[-1:], text[end:].split()[:1])
    )
    places = [f"{before} {word}"] * bool(before) + [f"{word} {after}"] * bool(after)
    return any(
        re.search(rf"(?i)\b{p}\b", rewritten) and not re.search(rf"(?i)\b{p}\b", text)
        for p in places
    )


def adds_a_currency(source: str, rewritten: str) -> bool:
    """Say whether a rewrite has a currency's sign, where its source names no money at all."""
    return bool(_CURRENCY_SIGN.search(rewritten)) and not _CURRENCY.search(source)


def _in_digits(match: re.Match[str]) -> str:
    total = group = 0
    for word in re.findall(r"\w+", match[0]):
        if word == "thousand":
            total, group = 1000 * (group or 1), 0
        elif word == "hundred":
            group = 100 * (group or 1)
        else:
            group += int(word) if word.isdigit() else _VALUES.get(word, 0)
    return str(total + group)
