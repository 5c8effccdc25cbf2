"""Several prompts that write each row together: a blend."""

from collections.abc import Sequence

import torch

from penblend.engines.pretrained.steps import Steps

_CATCHING_UP = 0.5  # of a voice's log weight, for each nat that it lags


class Voices:
    """A weighted sum of their log probabilities.

    A sentence soon settles in one voice, so a voice gains weight as the text goes against it.
    """

    def __init__(self, voices: Sequence[Steps], weights: Sequence[float]) -> None:
        self._voices, first = voices, voices[0].logits
        self._wanted = first.new_tensor(weights).log()
        self._lags = first.new_zeros(len(first), len(voices))
        self._mix()

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        self._lags = self._lags[parents] - self._nats[parents, :, tokens]
        for voice in self._voices:
            voice.advance(parents, tokens)
        self._mix()

    def _mix(self) -> None:
        self._nats = torch.stack([voice.logits.log_softmax(1) for voice in self._voices], 1)
        weights = (self._wanted + _CATCHING_UP * self._lags).softmax(1)
        self.logits = (weights[:, None] @ self._nats)[:, 0]
