"""Input noise: what a denoising autoencoder learns to undo decides how it rewrites."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from random import Random

from penblend.training.tokens.tokenizer import Word

# (words, their style, randomness) -> (noised words, the style that they now lean to)
Noise = Callable[[list[Word], int, Random], tuple[list[Word], int]]

_EDGE: Word = ()
_CLEAN_SHARE = 0.1
_INSERT_RATE = 0.15
_DELETE_SHARE = 0.2
_SMOOTHING = 3


def no_noise(words: list[Word], style: int, random: Random) -> tuple[list[Word], int]:
    return words, style


def deletion(rate: float) -> Noise:
    def delete(words: list[Word], style: int, random: Random) -> tuple[list[Word], int]:
        return [word for word in words if random.random() >= rate] or words, style

    return delete


class StyleSwap:
    """Swap a style's telling words for those that another style uses in the same place."""

    def __init__(self, sentences_by_style: Sequence[Sequence[list[Word]]], rate: float) -> None:
        self.rate = rate
        self.salience = _salience(sentences_by_style)
        # (style, left, right) -> telling words seen there; None stands for any neighbour
        self.seen: dict[tuple[int | Word | None, ...], list[Word]] = defaultdict(list)
        self.adjacent: list[set[tuple[Word, Word]]] = [set() for _ in sentences_by_style]
        for style, sentences in enumerate(sentences_by_style):
            for words in sentences:
                self._record([_EDGE, *words, _EDGE], style)

    def _record(self, padded: list[Word], style: int) -> None:
        self.adjacent[style].update(zip(padded, padded[1:], strict=False))
        for left, word, right in zip(padded, padded[1:], padded[2:], strict=False):
            if word in self.salience[style]:
                for place in (left, right), (left, None), (None, right):
                    self.seen[style, *place].append(word)

    def __call__(self, words: list[Word], style: int, random: Random) -> tuple[list[Word], int]:
        if len(self.salience) == 1 or random.random() < _CLEAN_SHARE:
            return words, style
        other = (style + random.randrange(1, len(self.salience))) % len(self.salience)
        noised = [_EDGE]
        for word, right in zip(words, [*words[1:], _EDGE], strict=True):
            left = noised[-1]
            if random.random() < self.rate * self.salience[style].get(word, 0):
                noised += self._substitute(other, left, right, random)
                continue
            if random.random() < _INSERT_RATE and (seen := self.seen.get((other, left, word))):
                extra = self._telling(seen, other, random)
                if random.random() < self.salience[other][extra]:
                    noised.append(extra)
            noised.append(word)
        return noised[1:] or words, other

    def _substitute(self, style: int, left: Word, right: Word, random: Random) -> list[Word]:
        exact = self.seen.get((style, left, right))
        if (left, right) in self.adjacent[style] and (not exact or random.random() < _DELETE_SHARE):
            return []
        loose = random.choice([(style, left, None), (style, None, right)])
        seen = exact or self.seen.get(loose)
        return [self._telling(seen, style, random)] if seen else []

    def _telling(self, seen: list[Word], style: int, random: Random) -> Word:
        return max(random.choices(seen, k=2), key=self.salience[style].__getitem__)


def _salience(sentences_by_style: Sequence[Sequence[list[Word]]]) -> list[dict[Word, float]]:
    """Score each style's telling words up to 1, by their log-odds against the other styles."""
    counts = [Counter(word for words in group for word in words) for group in sentences_by_style]
    overall: Counter[Word] = Counter()
    for in_style in counts:
        overall.update(in_style)
    tables = []
    for in_style in counts:
        ratio = max(overall.total() - in_style.total(), 1) / max(in_style.total(), 1)
        log_odds = {
            word: math.log((count + _SMOOTHING) / ((overall[word] - count) / ratio + _SMOOTHING))
            for word, count in in_style.items()
        }
        tables.append({w: min((odds - 0.6) / 1.4, 1) for w, odds in log_odds.items() if odds > 0.6})
    return tables
