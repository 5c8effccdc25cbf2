"""An instruction in words, from what a set of pairs measurably does.

Pairs come with no instruction, and a small chat model cannot guess one from a dozen of them.
"""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from statistics import fmean

from penblend.pretrained.examples import Pair
from penblend.text.metrics.words import bare_words

_LEAST_Z = 4.5  # standard errors, since thousands of words are tested at once
_LEAST_TREND_Z = 3
_LEAST_TREND = 0.1  # the relative change in a measure that is worth asking for
_LEAST_RATIO = 3  # of a word's uses on one side to those on the other
_LISTED_WORDS = 12
_FEWEST_ADDED = 3  # words, or a chat model would put them in every rewrite
_LONG_WORD = 8  # letters


def _long_words(text: str) -> float:
    return sum(len(word) >= _LONG_WORD for word in bare_words(text))


def instruction_for(pairs: Sequence[Pair]) -> str:
    """Say how the pairs change their sources, as far as that is beyond chance."""
    dropped, added = _marker_words(pairs)
    parts = [
        _trend(pairs, _long_words, "Use simpler words.", "Use more formal words."),
        f"Replace or leave out words such as: {', '.join(dropped)}." if dropped else "",
        f"Use words such as: {', '.join(added)}." if len(added) >= _FEWEST_ADDED else "",
    ]
    return " ".join(filter(None, parts))


def _trend(pairs: Sequence[Pair], measure: Callable[[str], float], less: str, more: str) -> str:
    """Choose `less` or `more` by a sign test on the measure, or neither."""
    before, after = ([measure(pair[side]) for pair in pairs] for side in (0, 1))
    signs = [(new > old) - (new < old) for old, new in zip(before, after, strict=True)]
    z = sum(signs) / math.sqrt(max(sum(map(abs, signs)), 1))
    if abs(z) < _LEAST_TREND_Z or abs(fmean(after) - fmean(before)) < _LEAST_TREND * fmean(before):
        return ""
    return more if z > 0 else less


def _marker_words(pairs: Sequence[Pair]) -> tuple[list[str], list[str]]:
    """List the words that the pairs take out, and those that they put in, the surest first."""
    before, after = (
        Counter(word for pair in pairs for word in sorted(set(bare_words(pair[side]))))
        for side in (0, 1)
    )

    def markers(more: Counter[str], fewer: Counter[str]) -> list[str]:
        z = {
            word: (count - fewer[word]) / math.sqrt(count + fewer[word])
            for word, count in more.items()
            if count >= _LEAST_RATIO * fewer[word] and word.isalpha()
        }
        return [w for w in sorted(z, key=lambda w: -z[w]) if z[w] >= _LEAST_Z][:_LISTED_WORDS]

    return markers(before, after), markers(after, before)
