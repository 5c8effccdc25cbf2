"""A style classifier that shares nothing with the models that it judges."""

from collections.abc import Sequence

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray
from torch import Tensor, nn

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.text.metrics.words import words
from penblend.training.classifier import Schedule, fit_classifier
from penblend.training.loop import denormals_flushed, seeded
from penblend.training.tokens.rows import LabelledRows
from penblend.training.tokens.sequences import sorted_batches, through_end
from penblend.training.tokens.tokenizer import END, Tokenizer

WIDTHS, FILTERS = (3, 4, 5), 48
_VOCABULARY, _EMBEDDING = 12_000, 48
_SCHEDULE = Schedule(learning_rate=6e-3, batch_tokens=2048, steps=range(100, 1200))


class SentenceCNN(nn.Module):
    """It is the convolutional classifier of Kim (2014)."""

    def __init__(self, vocabulary: int, styles: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, _EMBEDDING, padding_idx=END)
        self.embedding.weight.data *= 0.1
        self.filters = nn.ModuleList(nn.Conv1d(_EMBEDDING, FILTERS, width) for width in WIDTHS)
        self.output = nn.Sequential(nn.Dropout(0.5), nn.Linear(FILTERS * len(WIDTHS), styles))

    def forward(self, tokens: Tensor) -> Tensor:
        embedded, real = self.embedding(tokens).transpose(1, 2), through_end(tokens)[:, None]
        pooled = [
            (conv(F.pad(embedded, (width - 1, 0))).relu() * real).max(2).values
            for width, conv in zip(WIDTHS, self.filters, strict=True)
        ]
        return self.output(torch.cat(pooled, 1))


def _judged_form(text: str) -> str:
    return " ".join(words(text))


class Judge:
    """It is trained on a corpus, but for some sentences on which it can then be tested."""

    def __init__(self, corpus: Corpus, seed: int) -> None:
        self.styles = corpus.styles
        rest, self._held_out = hold_out(corpus)
        train = Corpus({s: list(map(_judged_form, texts)) for s, texts in rest.texts.items()})
        self._tokenizer = Tokenizer.fit(train.sample(), _VOCABULARY)
        with seeded(seed), denormals_flushed():
            self._network = SentenceCNN(self._tokenizer.size, len(self.styles))
            fit_classifier(self._network, LabelledRows(train, self._tokenizer), _SCHEDULE, seed)

    @torch.inference_mode()
    def probabilities(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Give each style's probability [texts, styles]."""
        found = torch.empty(len(texts), len(self.styles))
        rows = self._tokenizer.encode([_judged_form(text) for text in texts])
        for places, tokens in sorted_batches(rows, 256):
            found[places] = self._network(tokens).softmax(1)
        return found.numpy()

    def held_out_hits(self) -> list[bool]:
        """Say of each held-out sentence whether the judge finds its style."""
        return [
            vote == style
            for style, texts in enumerate(self._held_out.texts.values())
            for vote in self.probabilities(texts).argmax(1)
        ]
