"""A style that lies in the whole wording, as pairs from plain English into it show it."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import TypeVar

from penblend.metrics.words import words

Part = TypeVar("Part", bound=Hashable)
Pair = tuple[str, str]

_FAINT, _PLAIN = 0.7, 2.7  # log-odds that count as 0 and as 1
_ENDING = 3  # letters, as in "eth"
_COMMON, _SHORT_WORD = 0.02, 2  # of the plain sentences; letters
_FOR_A_COMMON_WORD = 1.4  # nats
_FOR_MARKERS, _SHOWN_AGAIN, _SHOWN_WORDS = 3, 0.6, range(5, 17)


def markers(pairs: Iterable[Pair], split: Callable[[str], Iterable[Part]]) -> dict[Part, float]:
    """From 0 to 1, for the parts that the pairs put in. Both sides share a subject, so no name or
    topic is among them."""
    plain: Counter[Part] = Counter()
    styled: Counter[Part] = Counter()
    for old, new in pairs:
        plain.update(set(split(old)))
        styled.update(set(split(new)))
    odds = {part: math.log((n + 0.5) / (plain[part] + 0.5)) for part, n in styled.items()}
    return {
        p: min((own - _FAINT) / (_PLAIN - _FAINT), 1) for p, own in odds.items() if own > _FAINT
    }


class Wording:
    def __init__(self, styles: Sequence[Sequence[Pair]]) -> None:
        self.styles = styles
        plain = [set(words(old)) for pairs in styles for old, _ in pairs]
        counts = Counter(word for bag in plain for word in bag)
        self._common = {word for word, n in counts.items() if n > _COMMON * len(plain)}

    def leans(self, source: str) -> list[float]:
        """Against copying the small words, where grammar shows. The others carry the meaning."""
        return [-_FOR_A_COMMON_WORD * self._is_common(part) for part in source.split()]

    def _is_common(self, part: str) -> bool:
        return all(
            w in self._common or len(w) <= _SHORT_WORD or not w.isalpha() for w in words(part)
        )


def most_telling_first(fidelity: Mapping[Pair, float], count: int) -> list[Pair]:
    """The first `count` are faithful, and between them show the most markers."""
    strengths, left, chosen = markers(fidelity, _parts), dict(fidelity), list[Pair]()

    def worth(pair: Pair) -> tuple[bool, float]:
        plain, styled = pair
        shown = sum(strengths.get(part, 0) for part in sorted(_parts(styled) - _parts(plain)))
        telling = _FOR_MARKERS * shown / len(styled.split()) ** 0.5
        return len(plain.split()) in _SHOWN_WORDS, left[pair] + telling

    while left and len(chosen) < count:
        chosen.append(best := max(left, key=worth))
        del left[best]
        for part in _parts(best[1]) & strengths.keys():
            strengths[part] *= _SHOWN_AGAIN
    return chosen + list(left)


def _parts(text: str) -> set[str]:
    """Its words, and the endings of the longer ones."""
    own = [word for word in words(text) if any(map(str.isalpha, word))]
    return {*own, *(f"-{word[-_ENDING:]}" for word in own if len(word) > _ENDING + 2)}
