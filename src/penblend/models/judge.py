"""A style classifier that shares nothing with the models that it judges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from penblend.data.tokenizer import Tokenizer
from penblend.metrics.words import words
from penblend.nn.cnn import SentenceCNN
from penblend.nn.sequences import sorted_batches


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
