"""A batch of prompts through a model of transformers, a token at a time."""

import inspect
from collections.abc import Sequence
from typing import Any, Protocol

import torch
from torch import Tensor

from penblend.engines.pretrained.prompts import Prompts, Tokens


class Steps(Protocol):
    logits: Tensor  # [rows, vocabulary], for each row's next token

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        """Row n becomes row `parents[n]`, followed by `tokens[n]`."""


def started(model: Any, prompts: Prompts, rows: Sequence[Tokens]) -> Steps:
    if not prompts.causal:
        return _EncoderDecoder(model, prompts, rows)
    tokens, real = (part.to(model.device) for part in padded(rows, prompts.end, left=True))
    return CausalSteps(model, model.get_input_embeddings()(tokens), real)


def padded(rows: Sequence[Tokens], fill: int, left: bool = False) -> tuple[Tensor, Tensor]:
    """Tokens [rows, longest], and a mask of those that are no padding."""
    lengths = torch.tensor(list(map(len, rows)))
    real = torch.arange(int(lengths.max())) < lengths[:, None]
    real = real.flip(1) if left else real
    tokens = torch.full(real.shape, fill)
    tokens[real] = torch.tensor([token for row in rows for token in row])
    return tokens, real


class _EncoderDecoder:
    def __init__(self, model: Any, prompts: Prompts, rows: Sequence[Tokens]) -> None:
        tokens, self._real = (part.to(model.device) for part in padded(rows, prompts.end))
        self._model, self._sources = model, list(range(len(rows)))
        self._read = model.get_encoder()(input_ids=tokens, attention_mask=self._real)
        self._cache: Any = None
        self._step(tokens.new_tensor(prompts.decoder_opening).expand(len(rows), -1))

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        rows = torch.tensor(parents, device=self._real.device)
        if parents != list(range(len(self._sources))):
            self._cache.self_attention_cache.reorder_cache(rows)
        if (sources := [self._sources[parent] for parent in parents]) != self._sources:
            self._cache.cross_attention_cache.reorder_cache(rows)
            self._sources, self._real = sources, self._real[rows]
            # Only its shape is read from now on, since the cache holds the keys and values.
            states = self._read.last_hidden_state
            self._read.last_hidden_state = states[:1].expand(len(rows), -1, -1)
        self._step(rows.new_tensor(tokens)[:, None])

    def _step(self, tokens: Tensor) -> None:
        output = self._model(
            encoder_outputs=self._read,
            attention_mask=self._real,
            decoder_input_ids=tokens,
            cache=self._cache,
            use_cache=True,
        )
        self.logits, self._cache = output.logits[:, -1].float(), output.cache


class CausalSteps:
    def __init__(self, model: Any, inputs: Tensor, real: Tensor) -> None:
        """`inputs` [rows, tokens, width] are padded on the left."""
        self._real = real
        self._model, self._accepted = model, inspect.signature(model.forward).parameters
        self._cache: Any = None
        self._step(inputs)

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        rows = torch.tensor(parents, device=self._real.device)
        if parents != list(range(len(self._real))):
            self._cache.reorder_cache(rows)
        self._real = torch.nn.functional.pad(self._real[rows], (0, 1), value=True)
        self._step(self._model.get_input_embeddings()(rows.new_tensor(tokens)[:, None]))

    def _step(self, inputs: Tensor) -> None:
        positions = (self._real.cumsum(1) - 1).clamp(min=0)[:, -inputs.shape[1] :]
        optional = {"position_ids": positions, "logits_to_keep": 1}
        output = self._model(
            inputs_embeds=inputs,
            attention_mask=self._real,
            cache=self._cache,
            use_cache=True,
            **{name: value for name, value in optional.items() if name in self._accepted},
        )
        self.logits, self._cache = output.logits[:, -1].float(), output.cache
