"""Models that only count words: interpolated Kneser-Ney trigrams, and naive Bayes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable

from penblend.text.metrics.words import Words, ngrams

DISCOUNT = 0.75
START, STOP = "<s>", "</s>"

Context = tuple[str, ...]


class KneserNey:
    """The end mark counts as a word, and all unseen words share one place in the vocabulary."""

    def __init__(self, sentences: Iterable[Words]) -> None:
        following: dict[Context, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for gram in _trigrams(sentence):
                # A shorter context counts the distinct words before it, not its occurrences.
                for start in range(3):
                    counts = following[gram[start:2]]
                    counts[gram[2]] += 1
                    if counts[gram[2]] > 1:
                        break
        self._following = {
            context: (followers, followers.total()) for context, followers in following.items()
        }
        self.vocabulary = set(following[()])

    def probability(self, word: str, context: Context) -> float:
        probability = 1 / (len(self.vocabulary) + 1)
        for shortened in (), context[-1:], context[-2:]:
            if shortened in self._following:
                counts, total = self._following[shortened]
                kept = max(counts[word] - DISCOUNT, 0)
                probability = (kept + DISCOUNT * len(counts) * probability) / total
        return probability

    def surprise(self, sentence: Words) -> tuple[float, int]:
        """Give the sentence's negative log probability, and how many words that covers."""
        grams = _trigrams(sentence)
        return -sum(math.log(self.probability(gram[2], gram[:2])) for gram in grams), len(grams)


def _trigrams(sentence: Words) -> list[Context]:
    return ngrams([START, START, *sentence, STOP], 3)


class NaiveBayes:
    """It classifies styles by their words, and is fitted in a moment."""

    def __init__(self, styles: Iterable[Iterable[Words]]) -> None:
        self._counts = [Counter(w for words in style for w in set(words)) for style in styles]
        self._known = set().union(*self._counts)
        self._totals = [counts.total() + len(self._known) for counts in self._counts]

    def style_of(self, words: Words) -> int:
        known = sorted(self._known.intersection(words))
        nats = [
            sum(math.log((counts[word] + 1) / total) for word in known)
            for counts, total in zip(self._counts, self._totals, strict=True)
        ]
        return nats.index(max(nats))
