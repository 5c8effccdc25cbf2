"""What the drafts do to a classifier, by cross-validation on the real rows."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.writing.augmentation.drafts import HALVES
from penblend.writing.augmentation.labeller import Labeller, is_plain
from penblend.writing.augmentation.word_vectors import word_vectors

_FOLDS = 2 * len(HALVES)  # so that each lies within one half


class Gain(NamedTuple):
    """A classifier's accuracy in %, from the real rows alone and with the drafts."""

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
    kinds = {"words": word_vectors(texts), "sentence vectors": vectors}
    right = {kind: torch.zeros(2) for kind in kinds}
    for fold in folds.unique().tolist():
        test, train = (torch.where(is_in)[0] for is_in in (folds == fold, folds != fold))
        drafts = len(real) + torch.where(torch.tensor(halves) != fold % len(HALVES))[0]
        both = torch.cat([train, drafts])
        kept = drafts[is_plain(vectors[both], labels[both])[len(train) :]]
        for kind, features in kinds.items():
            for place, rows in enumerate([train, torch.cat([train, kept])]):
                guesses = Labeller(features[rows], labels[rows])(features[test])
                right[kind][place] += (guesses == labels[test]).sum()
    return {kind: Gain(*(100 * own / len(real)).tolist()) for kind, own in right.items()}
