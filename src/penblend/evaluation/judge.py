"""A style classifier that shares nothing with the models that it judges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.evaluation.cnn import SentenceCNN
from penblend.text.metrics.words import words
from penblend.training.classifier import Schedule, fit_classifier
from penblend.training.loop import denormals_flushed, seeded
from penblend.training.tokens.labelled import LabelledRows
from penblend.training.tokens.sequences import sorted_batches
from penblend.training.tokens.tokenizer import Tokenizer

_VOCABULARY = 12_000
_SCHEDULE = Schedule(learning_rate=6e-3, batch_tokens=2048, steps=range(100, 1200))


def judged_form(text: str) -> str:
    return " ".join(words(text))


@dataclass
class Judge:
    tokenizer: Tokenizer
    network: SentenceCNN
    styles: list[str]

    @torch.inference_mode()
    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """[texts, styles]"""
        found = torch.empty(len(texts), len(self.styles))
        rows = self.tokenizer.encode([judged_form(text) for text in texts])
        for places, tokens in sorted_batches(rows, 256):
            found[places] = self.network(tokens).softmax(1)
        return found.numpy()


def fit_judge(corpus: Corpus, seed: int) -> tuple[Judge, Corpus]:
    """The judge, and the sentences that were held out from it."""
    train, held_out = hold_out(corpus)
    train = Corpus({style: list(map(judged_form, texts)) for style, texts in train.texts.items()})
    tokenizer = Tokenizer.fit(train.sample(), _VOCABULARY)
    with seeded(seed), denormals_flushed():
        network = SentenceCNN(tokenizer.size, len(corpus.styles))
        fit_classifier(network, LabelledRows(train, tokenizer), _SCHEDULE, seed)
    return Judge(tokenizer, network, corpus.styles), held_out
