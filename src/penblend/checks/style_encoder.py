"""The style space: the early states of a small, frozen language model."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from penblend.checks.entailment import batches_by_length
from penblend.inference.downloads import STYLE_ENCODER, pinned
from penblend.inference.loading import load_encoder

_LAYERS = 8  # later ones hold style no better
_MOST_TOKENS = 512  # of a text, which show its voice well enough


class StyleEncoder:
    """A text's point is the mean of its tokens' states, each of length 1."""

    def __init__(self, device: str = "cpu") -> None:
        self._model, self._tokenizer = load_encoder(pinned(STYLE_ENCODER), device)
        self._model.layers, self._model.norm = self._model.layers[:_LAYERS], nn.Identity()
        self._tokenizer.pad_token = self._tokenizer.eos_token

    @torch.inference_mode()
    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Give the points [texts, dim]."""
        points = torch.empty(len(texts), self._model.config.hidden_size)
        for places in batches_by_length([(text,) for text in texts]):
            # The first token's state is an attention sink, which says nothing of its text.
            batch = self._tokenizer(
                [self._tokenizer.eos_token + texts[place] for place in places],
                padding=True,
                truncation=True,
                max_length=_MOST_TOKENS,
                return_tensors="pt",
            ).to(self._model.device)
            states = self._model(**batch, use_cache=False).last_hidden_state[:, 1:]
            mask = batch.attention_mask[:, 1:, None]
            total = (nn.functional.normalize(states, dim=-1) * mask).sum(1)
            points[places] = (total / mask.sum(1).clamp(min=1)).cpu()
        return points
