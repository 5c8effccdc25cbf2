"""What texts are measured against: everything that is fitted on the training data."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from penblend.corpus.corpus import Corpus
from penblend.evaluation.judge import FILTERS, WIDTHS, Judge
from penblend.text.metrics.intervals import RESAMPLES, Resampled, bootstrap, bootstrap_mean
from penblend.text.metrics.word_models import DISCOUNT, KneserNey
from penblend.text.metrics.words import Words, ngrams, words

Row = dict[str, Resampled]  # measure -> its value


class Measures:
    def __init__(self, train: Corpus, seed: int = 0) -> None:
        self.train, self.seed = train, seed
        self.random = np.random.default_rng(seed)
        self.judge = Judge(train, seed)
        self.sentences = [tuple(words(text)) for texts in train.texts.values() for text in texts]
        self._trigrams = KneserNey(self.sentences)

    @cached_property
    def seen(self) -> set[tuple[str, ...]]:
        return set(self.sentences)

    @cached_property
    def seen_fourgrams(self) -> set[tuple[str, ...]]:
        return {gram for sentence in self.sentences for gram in ngrams(sentence, 4)}

    def percentage(self, flags: Sequence[bool] | np.ndarray) -> Resampled:
        return bootstrap_mean(100 * np.asarray(flags), self.random)

    def perplexity(self, sentences: Sequence[Words]) -> Resampled:
        surprises = [self._trigrams.surprise(sentence) for sentence in sentences]
        return bootstrap(surprises, lambda total: math.exp(total[0] / total[1]), self.random)

    def settings(self) -> dict[str, object]:
        return {
            "seed": self.seed,
            "training_sentences": len(self.train),
            "words": "lower case, punctuation and clitics split off",
            "judge": f"CNN, {FILTERS} filters each of widths {WIDTHS}",
            "perplexity": f"Kneser-Ney trigram, discount {DISCOUNT}",
            "bleu": "sacrebleu, 4-grams, exp smoothing",
            "intervals": f"95%, {RESAMPLES} resamples of the sentences",
        }
