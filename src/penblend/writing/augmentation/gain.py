"""What the drafts do to a classifier, by cross-validation on the real rows."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.text.metrics.words import bare_words
from penblend.writing.augmentation.drafts import HALVES
from penblend.writing.augmentation.labeller import Labeller, is_clear

_FOLDS = 2 * len(HALVES)  # so that each lies within one half
_MOST_WORDS = 4000


class Gain(NamedTuple):
    """It is a classifier's accuracy in %, from the real rows alone and with the drafts."""

    alone: float
    augmented: float


def cross_validated(
    texts: Sequence[str], vectors: Tensor, labels: Tensor, halves: Sequence[int]
) -> dict[str, Gain]:
    """Score a classifier of words, and one of the encoder's `vectors`.

    The rows are the real ones, in the order of their labels, and then the drafts, whose writers saw
    the `halves`. A fold is tested only with drafts that neither saw it nor were checked against it.
    """
    real = labels[: len(labels) - len(halves)]
    if real.bincount().min() < len(HALVES) or len(real.unique()) < 2:
        return {}
    folds = (torch.arange(len(real)) - torch.searchsorted(real, real)) % _FOLDS
    kinds = {"words": _word_vectors(texts), "sentence vectors": vectors}
    right = {kind: torch.zeros(2) for kind in kinds}
    for fold in folds.unique().tolist():
        test, train = (torch.where(is_in)[0] for is_in in (folds == fold, folds != fold))
        drafts = len(real) + torch.where(torch.tensor(halves) != fold % len(HALVES))[0]
        both = torch.cat([train, drafts])
        kept = drafts[is_clear(vectors[both], labels[both])[len(train) :]]
        for kind, features in kinds.items():
            for place, rows in enumerate([train, torch.cat([train, kept])]):
                guesses = Labeller(features[rows], labels[rows])(features[test])
                right[kind][place] += (guesses == labels[test]).sum()
    return {kind: Gain(*(100 * hits / len(real)).tolist()) for kind, hits in right.items()}


def _word_vectors(texts: Sequence[str]) -> Tensor:
    """Mark which of the commonest words each text has. A rarer word weighs more."""
    bags = [sorted(set(bare_words(text))) for text in texts]
    common = Counter(word for bag in bags for word in bag).most_common(_MOST_WORDS)
    places = {word: place for place, (word, _) in enumerate(common)}
    vectors = torch.zeros(len(texts), len(common))
    for vector, bag in zip(vectors, bags, strict=True):
        vector[[places[word] for word in bag if word in places]] = 1
    rarities = torch.tensor([1 + math.log(len(texts) / count) for _, count in common])
    return torch.nn.functional.normalize(vectors * rarities)
