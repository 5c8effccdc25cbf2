"""A pretrained sentence encoder: the mean of a text's last states."""

from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.inference.downloads import Pinned
from penblend.inference.loading import load_encoder
from penblend.text.limits import MAX_TOKENS

_BATCH_ROWS = 32


class SentenceEncoder:
    def __init__(self, model: Pinned, device: str = "cpu") -> None:
        self._model, self._tokenizer = load_encoder(model, device)

    def __call__(self, texts: Sequence[str]) -> Tensor:
        """Encode the texts as vectors [texts, width], each of length 1."""
        vectors = torch.empty(len(texts), self._model.config.hidden_size)
        order = sorted(range(len(texts)), key=lambda place: len(texts[place]))
        for start in range(0, len(order), _BATCH_ROWS):
            places = order[start : start + _BATCH_ROWS]
            batch = self._tokenizer(
                [texts[place] for place in places],
                padding=True,
                truncation=True,
                max_length=MAX_TOKENS,
                return_tensors="pt",
            ).to(self._model.device)
            states = self._model(**batch).last_hidden_state
            vectors[places] = (states * batch.attention_mask[..., None]).sum(1).cpu()
        return torch.nn.functional.normalize(vectors)
