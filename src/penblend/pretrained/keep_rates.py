"""How often a style's pairs keep each word, which becomes a chat model's bias on copying it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Self

from penblend.storage.config import Share, Validated
from penblend.text.metrics.words import word_parts

_PRIOR_USES = 2  # at the rate of its ending, which are added to each word's own
_MOST_WORDS = 3000
_ENDING = slice(-2, None)
_FEWEST_ALIKE = 10  # different words with one ending
_UNBIASED = 0.6  # the rate at which a chat model copies when it is left alone
_EXTREME = 0.02  # from 0 or 1, so that no word is forced or banned
_UNWANTED = 0.1


class KeepRates(Validated):
    usual: Share = _UNBIASED
    words: dict[str, Share] = {}
    endings: dict[str, Share] = {}  # for a word that the pairs lack, as with German's "-st"

    @classmethod
    def of(cls, pairs: Sequence[tuple[str, str]]) -> Self:
        """Count how many of each word's uses in a source are in the target too."""
        uses: Counter[str] = Counter()
        kept: Counter[str] = Counter()
        for source, target in pairs:
            uses.update(old := word_parts(source))
            kept.update(filter(set(word_parts(target)).__contains__, old))
        usual = kept.total() / uses.total() if uses else _UNBIASED
        alike = defaultdict(list)
        for word, count in uses.items():
            alike[word[_ENDING]].append(kept[word] / count)
        endings = {
            ending: _smoothed(sum(shares), len(shares), usual)
            for ending, shares in alike.items()
            if len(shares) >= _FEWEST_ALIKE
        }
        rates = {
            word: _smoothed(kept[word], count, endings.get(word[_ENDING], usual))
            for word, count in uses.most_common(_MOST_WORDS)
        }
        return cls(usual=round(usual, 2), words=rates, endings=endings)

    def bias(self, word: str) -> float:
        """Give the change in log odds that would have a chat model keep a word as the pairs do."""
        first, *later = map(self._bias, word_parts(word) or [""])
        # A penalty falls on a word's first token, so a later part can only cancel its bonus.
        return min([first, *(max(bias, 0) for bias in later)])

    def unwanted(self) -> set[str]:
        """Find the words that the pairs take out far more surely than they do others."""
        return {word for word, rate in self.words.items() if rate <= _UNWANTED * self.usual}

    def _bias(self, part: str) -> float:
        rate = self.words.get(part, self.endings.get(part[_ENDING], self.usual))
        return _log_odds(min(max(rate, _EXTREME), 1 - _EXTREME)) - _log_odds(_UNBIASED)


def _smoothed(kept: float, uses: int, prior: float) -> float:
    return round((kept + _PRIOR_USES * prior) / (uses + _PRIOR_USES), 2)


def _log_odds(rate: float) -> float:
    return math.log(rate / (1 - rate))
