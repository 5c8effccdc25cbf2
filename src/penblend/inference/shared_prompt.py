"""A cache for many rows that go on from one prompt.

transformers would copy the prompt's keys and values for each row, and all of them again at each
step. The attention here keeps them once.
"""

import math
from contextvars import ContextVar
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from penblend.inference.steps import Forward, Steps, embeddings_of

ATTENTION = "penblend"  # its name among transformers' attention functions
_GROWTH = 24  # tokens, by which the rows' memory grows
_READ_AT_ONCE = 128  # tokens on a CPU, where the tensors of more take fresh memory in every layer
_EVERY_TOKEN = 0  # as transformers reads `logits_to_keep`

PromptStates = dict[nn.Module, Tensor]  # each layer's keys and values, [2, heads, tokens, width]


class SharedPromptCache:
    """Each layer's keys and values: the prompt's once, and each row's own."""

    def __init__(self, prompt: PromptStates, prompt_length: int) -> None:
        self.prompt, self.prompt_length = prompt, prompt_length
        self.row_states: dict[nn.Module, Tensor] = {}  # [2, rows, heads, room, width]
        self.room = 0  # the tokens that each row will have when its new ones are all read
        self.padding: Tensor | None = None  # [rows, 1, 1, tokens]; None while reading the prompt
        self.packed: Tensor | None = None  # [rows, new tokens], those that the model is given

    def as_prompt(self) -> "SharedPromptCache":
        """Make the cache for rows that go on from this one's prompt and its only row."""
        assert self.padding is not None
        length = self.padding.shape[3]
        joined = {
            layer: torch.cat([self.prompt[layer], states[:, 0, :, :length]], 2)
            for layer, states in self.row_states.items()
        }
        return SharedPromptCache(joined, self.prompt_length + length)

    def reorder_cache(self, rows: Tensor) -> None:
        """Keep these rows, and move as few of them in memory as can be."""
        assert self.padding is not None
        moved = (rows != torch.arange(len(rows), device=rows.device)).nonzero()[:, 0]
        for layer, states in self.row_states.items():
            if len(rows) > states.shape[1]:
                self.row_states[layer] = states[:, rows]
            else:
                written = states[:, :, :, : self.padding.shape[3]]
                written[:, moved] = written[:, rows[moved]]
                self.row_states[layer] = states[:, : len(rows)]

    def attend(self, layer: nn.Module, query: Tensor, new: Tensor, scale: float | None) -> Tensor:
        """Add the `new` keys and values, and attend over the prompt's and each row's own."""
        if self.padding is None:
            self.prompt[layer] = new[:, 0]
            return nn.functional.scaled_dot_product_attention(
                query, new[0], new[1], is_causal=True, scale=scale, enable_gqa=True
            )
        if self.packed is None:
            return self._attend_rows(layer, query, new, scale)
        query, new = _unpacked(query, self.packed), _unpacked(new, self.packed)
        mixed = self._attend_rows(layer, query, new, scale)
        return mixed.transpose(1, 2)[self.packed].transpose(0, 1)[None]

    def _attend_rows(
        self, layer: nn.Module, query: Tensor, new: Tensor, scale: float | None
    ) -> Tensor:
        assert self.padding is not None
        (_, rows, heads, tokens, width), length = new.shape, self.padding.shape[3]
        keys, values = self._extended(layer, new, length)
        grouped = (query * (scale or width**-0.5)).reshape(rows, heads, -1, width)
        row_scores = (grouped @ keys.mT).masked_fill_(self.padding, -torch.inf)
        if tokens > 1:
            future = row_scores.new_full((tokens, length), -torch.inf).triu(length - tokens + 1)
            row_scores += future.repeat(row_scores.shape[2] // tokens, 1)
        prompt_keys, prompt_values = self.prompt[layer]
        prompt_scores = torch.einsum("rhqw,htw->rhqt", grouped, prompt_keys)
        weights = torch.cat([row_scores, prompt_scores], 3).softmax(3)
        mixed = weights[..., :length] @ values
        mixed += torch.einsum("rhqt,htw->rhqw", weights[..., length:], prompt_values)
        return mixed.view(query.shape)

    def _extended(self, layer: nn.Module, new: Tensor, length: int) -> Tensor:
        states, before = self.row_states.get(layer, new[:, :, :, :0]), length - new.shape[3]
        if length > states.shape[3]:
            grown = new.new_empty(*new.shape[:3], self.room + _GROWTH, new.shape[4])
            grown[:, :, :, :before] = states[:, :, :, :before]
            states = self.row_states[layer] = grown
        states[:, :, :, before:length] = new
        return states[:, :, :, :length]


def _unpacked(states: Tensor, places: Tensor) -> Tensor:
    """Spread [..., 1, heads, tokens, width] over the `places` of padded rows."""
    *outer, _, heads, _, width = states.shape
    rows = states.new_zeros(*outer, *places.shape, heads, width)
    rows[..., places, :, :] = states.squeeze(-4).transpose(-3, -2)
    return rows.transpose(-3, -2)


_cache: ContextVar[SharedPromptCache] = ContextVar("cache")  # since threads share one model


def attention(
    layer: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
) -> tuple[Tensor, None]:
    """Stand in for a layer's attention, as transformers calls it."""
    mixed = _cache.get().attend(layer, query, torch.stack([key, value]), options.get("scaling"))
    return mixed.transpose(1, 2).contiguous(), None


def read_prompt(model: Any, tokens: Tensor) -> PromptStates:
    """Compute each layer's keys and values for a prompt's tokens [1, length]."""
    cache = SharedPromptCache({}, tokens.shape[1])
    _run(model, cache, tokens, torch.arange(tokens.shape[1], device=tokens.device)[None])
    return cache.prompt


def shared_prompt_forward(model: Any) -> Forward:
    """Run a causal model on a `SharedPromptCache`.

    Rows of unlike lengths go through it end to end, so that no layer multiplies their padding.
    """

    def forward(inputs: Tensor, steps: Steps) -> tuple[Tensor, Any]:
        cache, width = steps.cache, inputs.shape[1]
        padding, mask = ~steps.attention_mask[:, None, None], steps.attention_mask[:, -width:]
        positions = cache.prompt_length + steps.positions(width)
        cache.room = padding.shape[3]
        if width == 1:
            cache.padding, cache.packed = padding, None
            return _run(model, cache, inputs, positions), cache
        for part in _passes(mask) if mask.is_cpu and not steps.is_verifying else [slice(0, width)]:
            cache.padding = padding[..., : cache.room - width + part.stop]
            cache.packed = real = mask[:, part]
            last = real.sum(1).cumsum(0) - 1 if part.stop == width else 1
            packed = inputs[:, part][real][None], positions[:, part][real][None]
            logits = _run(model, cache, *packed, _EVERY_TOKEN if steps.is_verifying else last)
        return logits, cache

    return forward


def _passes(mask: Tensor) -> list[slice]:
    """Cut the columns into as few stretches as can be read at once, with like counts of tokens."""
    read = mask.sum(0).cumsum(0)
    count = math.ceil(read[-1] / _READ_AT_ONCE)
    _, widths = ((read - 1) * count // read[-1]).clamp(min=0).unique_consecutive(return_counts=True)
    return [slice(*ends) for ends in pairwise([0, *widths.cumsum(0).tolist()])]


def _run(
    model: Any, cache: SharedPromptCache, inputs: Tensor, positions: Tensor, kept: Tensor | int = 1
) -> Tensor:
    outer = _cache.set(cache)
    try:
        output = model(
            inputs_embeds=embeddings_of(model, inputs),
            position_ids=positions,
            use_cache=False,
            logits_to_keep=kept,
        )
    finally:
        _cache.reset(outer)
    return output.logits.flatten(0, 1).float()
