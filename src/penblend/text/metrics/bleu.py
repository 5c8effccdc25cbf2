"""BLEU through sacrebleu, as counts for each sentence, so that it can be resampled."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from penblend.text.metrics.intervals import Counts
from penblend.text.metrics.words import Words

_SENTENCE = BLEU(tokenize="none", effective_order=True, force=True)


def bleu_counts(output: Words, references: Sequence[Words]) -> list[int]:
    score = _SENTENCE.sentence_score(" ".join(output), [" ".join(words) for words in references])
    return [score.sys_len, score.ref_len, *score.counts, *score.totals]


def bleu(summed: Counts) -> float:
    length, reference_length, *grams = np.rint(summed).astype(int).tolist()
    return BLEU.compute_bleu(
        grams[:4], grams[4:], length, reference_length, "exp", effective_order=True
    ).score


def corpus_bleu(outputs: Sequence[Words], references: Sequence[Words]) -> float:
    rows = [bleu_counts(output, [words]) for output, words in zip(outputs, references, strict=True)]
    return bleu(np.sum(rows, axis=0))
