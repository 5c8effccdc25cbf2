"""Scoring pools of generated sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from penblend.evaluation.measures import Measures, Row
from penblend.text.metrics.diversity import NgramPool, jsd
from penblend.text.metrics.intervals import average, bootstrap, bootstrap_mean, half_sample
from penblend.text.metrics.words import Words, ngrams, words

_BLENDED_SHARE = 0.4  # of its weight, that the judge must give every style of a blend


@dataclass(frozen=True)
class Pool:
    """It holds sentences, and the weight of each of the judge's styles that was asked for."""

    weights: Sequence[float]
    texts: Sequence[str]

    @property
    def is_blend(self) -> bool:
        return max(self.weights) < 1


def score_pool(pool: Pool, measures: Measures) -> tuple[Row, list[float]]:
    """Give the pool's measures, and the % of the judge's votes that went to each style."""
    weights, random = np.array(pool.weights), measures.random
    found = measures.judge.probabilities(pool.texts)
    votes = np.eye(len(weights))[found.argmax(1)]
    sentences = [words(text) for text in pool.texts]
    row = {
        "acc": measures.percentage(votes @ (weights > 0)),
        "jsd": bootstrap(votes, lambda total: jsd(total, weights), random),
    }
    if pool.is_blend:
        row["blended"] = measures.percentage((found >= _BLENDED_SHARE * weights).all(1))
    row |= _variety(sentences, measures) | {"ppl": measures.perplexity(sentences)}
    row |= _novelty(sentences, measures)
    row["words"] = bootstrap_mean(list(map(len, sentences)), random)
    return row, (100 * votes.mean(0)).tolist()


def _variety(sentences: Sequence[Words], measures: Measures) -> Row:
    unigrams, bigrams = NgramPool(sentences, 1), NgramPool(sentences, 2)
    formulas = {"d1": unigrams.distinct, "d2": bigrams.distinct, "entropy": unigrams.entropy}
    return {name: half_sample(len(sentences), f, measures.random) for name, f in formulas.items()}


def _novelty(sentences: Sequence[Words], measures: Measures) -> Row:
    first_place = {tuple(words): place for place, words in reversed(list(enumerate(sentences)))}
    new = np.zeros(len(sentences))
    new[[place for words, place in first_place.items() if words and words not in measures.seen]] = 1
    grams = (ngrams(words, 4) for words in sentences)
    seen = [
        (sum(gram in measures.seen_fourgrams for gram in fourgrams), len(fourgrams))
        for fourgrams in grams
    ]
    return {
        "new": measures.percentage(new),
        "seen4": bootstrap(seen, lambda total: 100 * total[0] / max(total[1], 1), measures.random),
    }


def mean_row(rows: Sequence[Row]) -> Row:
    return {name: average([row[name] for row in rows]) for name in rows[0]}


def anchor_rows(test: Mapping[str, Sequence[str]], size: int, measures: Measures) -> dict[str, Row]:
    """Score real test sentences, and lines copied from the training data, in pools of `size`."""
    train = measures.train
    real, copied = [], []
    for weights, (style, texts) in zip(np.eye(len(train.styles)), train.texts.items(), strict=True):
        lines = [texts[place] for place in measures.random.permutation(len(texts))[:size]]
        copied.append(score_pool(Pool(weights.tolist(), lines), measures)[0])
        if texts := test.get(style, [])[:size]:
            # Variety depends on the pool's size, so a short test set is topped up for it.
            topped_up = [words(text) for text in [*texts, *lines][:size]]
            row = score_pool(Pool(weights.tolist(), texts), measures)[0]
            real.append(row | _variety(topped_up, measures))
    anchors = {"real text": real, "copy training lines": copied}
    return {name: mean_row(rows) for name, rows in anchors.items() if rows}
