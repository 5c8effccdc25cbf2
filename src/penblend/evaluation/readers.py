"""Pretrained models that read a rewrite for its content and its fluency."""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from penblend.checks.sentence_encoder import SentenceEncoder
from penblend.checks.verification import Verification
from penblend.errors import PenblendError, PenblendWarning
from penblend.inference import loading
from penblend.inference.downloads import pinned
from penblend.text.limits import MAX_TOKENS
from penblend.text.metrics.words import words

ENCODER, LANGUAGE_MODEL = "intfloat/e5-small-v2", "distilbert/distilgpt2"
# benchmarks/readers.py sets these on dev lines.
LEAST_LIKENESS, MOST_ADDED_NATS = 0.83, 0.62

_BATCH_ROWS = 16


class Readers:
    def __init__(self) -> None:
        self._encoder = SentenceEncoder(pinned(ENCODER))
        place = pinned(LANGUAGE_MODEL)
        self._model, self._tokenizer = loading.load_base(place)
        self.verification = Verification()
        self.verification.models.prepare([""])
        self._vectors: dict[str, torch.Tensor] = {}
        self._nats: dict[str, float] = {}

    @torch.inference_mode()
    def compare(self, sources: Sequence[str], texts: Sequence[str]) -> NDArray[np.float64]:
        """Give each text's cosine with its source, and the nats a token it adds [2, texts]."""
        old, new = (list(map(_plain, side)) for side in (sources, texts))
        unread = sorted({*old, *new} - self._nats.keys(), key=lambda text: (len(text), text))
        for start in range(0, len(unread), _BATCH_ROWS):
            batch = unread[start : start + _BATCH_ROWS]
            vectors = self._encoder([f"query: {text}" for text in batch])  # as E5 was trained
            self._vectors.update(zip(batch, vectors, strict=True))
            self._nats.update(zip(batch, self._surprises(batch), strict=True))
        found = [
            (float(self._vectors[a] @ self._vectors[b]), self._nats[b] - self._nats[a])
            for a, b in zip(old, new, strict=True)
        ]
        return np.array(found).T

    def _surprises(self, texts: list[str]) -> list[float]:
        """Give a token's mean nats. A line break follows each text, to mark a cut-off one."""
        rows = self._tokenizer([f"{text}\n" for text in texts], verbose=False).input_ids
        start = self._tokenizer.eos_token_id
        tokens = torch.nn.utils.rnn.pad_sequence(
            [torch.tensor([start, *row[:MAX_TOKENS]]) for row in rows], True, -1
        )
        logits, labels = self._model(tokens[:, :-1].clamp(min=0)).logits, tokens[:, 1:]
        nats = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), labels.flatten(), ignore_index=-1, reduction="none"
        )
        return (nats.view(labels.shape).sum(1) / (labels >= 0).sum(1)).tolist()


def installed_readers() -> Readers | None:
    try:
        return Readers()
    except PenblendError as error:
        message = f"Content and fluency are not scored. {error}"
        warnings.warn(message, PenblendWarning, stacklevel=2)
        return None


def _plain(text: str) -> str:
    """Make texts the same that differ only by case, or by how their signs are spaced."""
    glued = (w if w[0] in ".,;:!?%)'" or w == "n't" else f" {w}" for w in words(text))
    return "".join(glued).strip().capitalize()
