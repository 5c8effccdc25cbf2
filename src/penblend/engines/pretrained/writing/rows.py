"""Many rows that go on from one prompt, a token at a time.

transformers would copy the prompt's keys and values for each row, and all of them again at each
step. The attention here keeps them once.
"""

from collections import defaultdict
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn

from penblend.engines.pretrained.prompts import Prompts, Tokens
from penblend.engines.pretrained.runtime import make_fast
from penblend.engines.pretrained.steps import Steps

_ATTENTION = "penblend"
_ROOM = 24  # tokens, by which the rows' memory grows
_SHORTEST_WINDOW = 2048  # this attention has no window, so a model with a shorter one keeps its own


class Causal:
    """A causal model, ready to write."""

    def __init__(self, model: Any, prompts: Prompts) -> None:
        self.model, self.prompts = model, prompts
        self.positions: int = getattr(model.config, "max_position_embeddings", 2**20)
        self.shares = self._can_share()  # before rounding, which would blur the comparison
        make_fast(model, prompts)
        if self.shares:
            model.set_attn_implementation(_ATTENTION)

    def embedded(self, tokens: Tokens | list[Tokens]) -> Tensor:
        table = self.model.get_input_embeddings()
        return table(torch.tensor(tokens, dtype=torch.long, device=table.weight.device))

    def started(self, shared: Tokens, own: Tensor) -> Steps:
        """`own` [rows, tokens, width] follows the `shared` tokens."""
        return (_SharingRows if self.shares else _CachedRows)(self, shared, own)

    @torch.inference_mode()
    def _can_share(self) -> bool:
        """Unless the model then predicts otherwise, as one with a state or a bias does."""
        from transformers import AttentionInterface

        config = self.model.config
        window = getattr(config, "sliding_window", None) or _SHORTEST_WINDOW
        if window < _SHORTEST_WINDOW or not self.model.is_backend_compatible():
            return False
        (tokens,) = self.prompts.encode(["The old bridge over the river was not safe, so we"])

        def chances(kind: type["_CachedRows | _SharingRows"]) -> Tensor:
            steps = kind(self, self.prompts.opening + tokens[:-3], self.embedded([tokens[-3:-1]]))
            steps.advance([0], tokens[-1:])
            return steps.logits.softmax(1)

        usual, expected = config._attn_implementation, chances(_CachedRows)
        AttentionInterface.register(_ATTENTION, _attention)
        self.model.set_attn_implementation(_ATTENTION)
        found = chances(_SharingRows)
        self.model.set_attn_implementation(usual)
        return bool((found - expected).abs().sum() < 1e-3)


class _Memory:
    """One layer's keys and values, stacked: the prompt's, and each row's own."""

    shared: Tensor | None = None  # [2, heads, tokens, width]
    own: Tensor  # [2, rows, heads, room, width]
    length = 0

    def attend(self, query: Tensor, new: Tensor, scale: float | None) -> Tensor:
        if self.shared is None:
            self.shared, self.own = new[:, 0], new[:, :, :, :0]
            return nn.functional.scaled_dot_product_attention(
                query, new[0], new[1], is_causal=True, scale=scale, enable_gqa=True
            )
        _, rows, heads, tokens, width = new.shape
        keys, values = self._extended(new)
        grouped = (query * (scale or width**-0.5)).reshape(rows, heads, -1, width)
        near = grouped @ keys.mT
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


class _SharingRows:
    def __init__(self, causal: Causal, shared: Tokens, own: Tensor) -> None:
        self._causal, self._position = causal, 0
        self._layers: dict[nn.Module, _Memory] = defaultdict(_Memory)
        self._step(causal.embedded([shared]))
        self._step(own)

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        if parents != list(range(len(self.logits))):
            moved = [row for row, parent in enumerate(parents) if row != parent]
            sources = [parents[row] for row in moved]
            for memory in self._layers.values():
                memory.own[:, moved] = memory.own[:, sources]
                memory.own = memory.own[:, : len(parents)]
        self._step(self._causal.embedded(tokens)[:, None])

    def _step(self, inputs: Tensor) -> None:
        positions = self._position + torch.arange(inputs.shape[1], device=inputs.device)
        self._position += inputs.shape[1]
        before = _memories.set(self._layers)
        try:
            output = self._causal.model(
                inputs_embeds=inputs,
                position_ids=positions[None],
                use_cache=False,
                logits_to_keep=1,
            )
        finally:
            _memories.reset(before)
        self.logits = output.logits[:, -1].float()


class _CachedRows:
    def __init__(self, causal: Causal, shared: Tokens, own: Tensor) -> None:
        self._causal = causal
        self._cache: Any = None
        self._step(torch.cat([causal.embedded([shared]).expand(len(own), -1, -1), own], 1))

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        if parents != list(range(len(self.logits))):
            self._cache.reorder_cache(torch.tensor(parents, device=self.logits.device))
        self._step(self._causal.embedded(tokens)[:, None])

    def _step(self, inputs: Tensor) -> None:
        output = self._causal.model(inputs_embeds=inputs, cache=self._cache, use_cache=True)
        self.logits, self._cache = output.logits[:, -1].float(), output.cache
