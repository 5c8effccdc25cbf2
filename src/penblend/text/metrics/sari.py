"""SARI (Xu et al. 2016): how well a rewrite adds, keeps and deletes n-grams."""

from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from penblend.text.metrics.intervals import Counts
from penblend.text.metrics.words import Words, ngrams

Grams = Counter[tuple[str, ...]]


def _operations(
    source: Words, output: Words, references: Sequence[Words]
) -> Iterator[list[tuple[Grams, Grams]]]:
    """Yield, for n from 1 to 4, what the system and the references added, kept and deleted."""
    for n in range(1, 5):
        before, after = (Counter(ngrams(words, n) * len(references)) for words in (source, output))
        wanted = Counter(gram for words in references for gram in ngrams(words, n))
        yield [
            (Counter(set(after) - set(before)), Counter(set(wanted) - set(before))),
            (before & after, before & wanted),
            (before - after, before - wanted),
        ]


def sari_counts(source: Words, output: Words, references: Sequence[Words]) -> list[list[int]]:
    """Count, for each n and operation, the n-grams got right, and those made or wanted."""
    return [
        [(made & wanted).total(), made.total() + wanted.total()]
        for operations in _operations(source, output, references)
        for made, wanted in operations
    ]


def corpus_sari(summed: Counts) -> float:
    """Give today's variant, with counts pooled over the corpus and F1 for all three operations."""
    return float(100 * np.mean(2 * summed[:, 0] / np.maximum(summed[:, 1], 1)))


def sentence_sari(source: Words, output: Words, references: Sequence[Words]) -> float:
    """Give the original variant, which Emb2Emb reports. It has precision for deletion."""
    scores = []
    for n, (added, kept, (deleted, _)) in enumerate(_operations(source, output, references), 1):
        # Each use by a reference counts against a deletion, even if the output keeps another.
        wanted = Counter(gram for words in references for gram in ngrams(words, n))
        scores += [_f1(*added), _f1(*kept), _share(deleted, deleted - wanted)]
    return float(100 * np.mean(scores))


def _share(these: Grams, those: Grams) -> float:
    """Average, over the distinct n-grams of `these`, the part of each that `those` has."""
    return sum(min(those[gram] / count, 1) for gram, count in these.items()) / max(len(these), 1)


def _f1(made: Grams, wanted: Grams) -> float:
    precision, recall = _share(made, wanted), _share(wanted, made)
    return 2 * precision * recall / (precision + recall) if precision else 0
