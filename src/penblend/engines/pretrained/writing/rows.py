"""Many rows that go on from one prompt, a token at a time.

transformers would copy the prompt's keys and values for each row, and all of them again at each
step. The attention here keeps them once.
"""

from collections import defaultdict
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

from penblend.engines.pretrained.int8 import widened_in_turn
from penblend.engines.pretrained.prompts import Prompts, Tokens
from penblend.engines.pretrained.runtime import make_fast
from penblend.engines.pretrained.steps import CausalSteps, Steps

_ATTENTION = "penblend"
_KEPT_PROMPTS = 2
_ROOM = 24  # tokens, by which the rows' memory grows
_SHORTEST_WINDOW = 2048  # this attention has no window, so a model with a shorter one keeps its own


class Causal:
    """A causal model, ready to write."""

    def __init__(self, model: Any, prompts: Prompts) -> None:
        self.model, self.prompts = model, prompts
        self.positions: int = getattr(model.config, "max_position_embeddings", 2**20)
        self.read = lru_cache(_KEPT_PROMPTS)(self._read)
        with widened_in_turn(model):
            self.shares = self._can_share()  # before rounding, which would blur the comparison
            make_fast(model, prompts)
        self.read.cache_clear()
        if self.shares:
            model.set_attn_implementation(_ATTENTION)

    def embedded(self, tokens: Tokens | list[Tokens]) -> Tensor:
        table = self.model.get_input_embeddings()
        return table(torch.tensor(tokens, dtype=torch.long, device=table.weight.device))

    def started(self, shared: Tokens, own: Tensor, real: Tensor | None = None) -> Steps:
        """`own` [rows, tokens, width] follows the `shared` tokens. It is padded on the left."""
        real = torch.ones(own.shape[:2], dtype=torch.bool) if real is None else real
        kind = _SharingRows if self.shares else _cached_rows
        return kind(self, shared, own, real.to(own.device))

    def _read(self, shared: tuple[int, ...]) -> dict[nn.Module, Tensor]:
        """Each layer's keys and values for a prompt."""
        layers: dict[nn.Module, _Memory] = defaultdict(_Memory)
        inputs = self.embedded([list(shared)])
        _pass(self.model, layers, inputs, torch.arange(len(shared), device=inputs.device)[None])
        return {layer: memory.shared for layer, memory in layers.items()}

    @torch.inference_mode()
    def _can_share(self) -> bool:
        """Unless the model then predicts otherwise, as one with a state or a bias does."""
        from transformers import AttentionInterface

        config = self.model.config
        window = getattr(config, "sliding_window", None) or _SHORTEST_WINDOW
        if window < _SHORTEST_WINDOW or not self.model.is_backend_compatible():
            return False
        (tokens,) = self.prompts.encode(["The old bridge over the river was not safe, so we"])

        def chances(kind: Callable[..., Steps]) -> Tensor:
            own, real = self.embedded([tokens[-3:-1]]), torch.ones(1, 2, dtype=torch.bool)
            steps = kind(self, self.prompts.opening + tokens[:-3], own, real)
            steps.advance([0], tokens[-1:])
            return steps.logits.softmax(1)

        usual, expected = config._attn_implementation, chances(_cached_rows)
        AttentionInterface.register(_ATTENTION, _attention)
        self.model.set_attn_implementation(_ATTENTION)
        found = chances(_SharingRows)
        self.model.set_attn_implementation(usual)
        return bool((found - expected).abs().sum() < 1e-3)


class _Memory:
    """One layer's keys and values, stacked: the prompt's, and each row's own."""

    shared: Tensor  # [2, heads, tokens, width]
    own: Tensor  # [2, rows, heads, room, width]
    padding: Tensor | None = None  # [rows, 1, 1, tokens], at the start of `own`; None for a prompt
    length = 0

    def attend(self, query: Tensor, new: Tensor, scale: float | None) -> Tensor:
        if self.padding is None:
            self.shared = new[:, 0]
            return nn.functional.scaled_dot_product_attention(
                query, new[0], new[1], is_causal=True, scale=scale, enable_gqa=True
            )
        _, rows, heads, tokens, width = new.shape
        keys, values = self._extended(new)
        grouped = (query * (scale or width**-0.5)).reshape(rows, heads, -1, width)
        near = grouped @ keys.mT
        near[..., : self.padding.shape[3]].masked_fill_(self.padding, -torch.inf)
        if tokens > 1:
            later = near.new_full((tokens, self.length), -torch.inf).triu(self.length - tokens + 1)
            near += later.repeat(near.shape[2] // tokens, 1)
        far = torch.einsum("rhqw,htw->rhqt", grouped, self.shared[0])
        shares = torch.cat([near, far], 3).softmax(3)
        mixed = shares[..., : self.length] @ values
        mixed += torch.einsum("rhqt,htw->rhqw", shares[..., self.length :], self.shared[1])
        return mixed.view(query.shape)

    def _extended(self, new: Tensor) -> Tensor:
        before, self.length = self.length, self.length + new.shape[3]
        if self.length > self.own.shape[3]:
            roomier = new.new_empty(*new.shape[:3], self.length + _ROOM, new.shape[4])
            roomier[:, :, :, :before] = self.own[:, :, :, :before]
            self.own = roomier
        self.own[:, :, :, before : self.length] = new
        return self.own[:, :, :, : self.length]


_memories: ContextVar[dict[nn.Module, _Memory]] = ContextVar("memories")


def _attention(
    layer: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
) -> tuple[Tensor, None]:
    memory = _memories.get()[layer]
    mixed = memory.attend(query, torch.stack([key, value]), options.get("scaling"))
    return mixed.transpose(1, 2).contiguous(), None


def _pass(
    model: Any, layers: dict[nn.Module, _Memory], inputs: Tensor, positions: Tensor
) -> Tensor:
    before = _memories.set(layers)
    try:
        output = model(
            inputs_embeds=inputs, position_ids=positions, use_cache=False, logits_to_keep=1
        )
    finally:
        _memories.reset(before)
    return output.logits[:, -1].float()


class _SharingRows:
    def __init__(self, causal: Causal, shared: Tokens, own: Tensor, real: Tensor) -> None:
        self._causal = causal
        self._layers: dict[nn.Module, _Memory] = {}
        for layer, prompt in causal.read(tuple(shared)).items():
            self._layers[layer] = memory = _Memory()
            memory.shared, memory.own = (
                prompt,
                prompt[:, None, :, :0].expand(-1, len(own), -1, -1, -1),
            )
        self._step(own, ~real[:, None, None], len(shared) - 1 + real.cumsum(1))

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        moved = [row for row, parent in enumerate(parents) if row != parent]
        sources = [parents[row] for row in moved]
        for memory in self._layers.values():
            if len(parents) > len(self.logits):
                memory.own = memory.own[:, parents]
                continue
            if moved:
                written = memory.own[:, :, :, : memory.length]
                written[:, moved] = written[:, sources]
            memory.own = memory.own[:, : len(parents)]
        inputs = self._causal.embedded(tokens)[:, None]
        self._step(inputs, self._padding[parents], self._last[parents] + 1)

    def _step(self, inputs: Tensor, padding: Tensor, positions: Tensor) -> None:
        self._padding, self._last = padding, positions[:, -1:]
        for memory in self._layers.values():
            memory.padding = padding
        self.logits = _pass(self._causal.model, self._layers, inputs, positions)


def _cached_rows(causal: Causal, shared: Tokens, own: Tensor, real: Tensor) -> Steps:
    """Padding goes before the shared tokens, since not every model can skip it in between."""
    inputs = torch.cat([causal.embedded([shared]).expand(len(own), -1, -1), own], 1)
    real, order = nn.functional.pad(real, (len(shared), 0), value=True).sort(dim=1, stable=True)
    return CausalSteps(causal.model, inputs.take_along_dim(order[..., None], 1), real)
