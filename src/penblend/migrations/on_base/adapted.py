"""A pretrained decoder that small adapters condition on the latent block."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.migrations.on_base.backbone import Backbone, Memory
from penblend.migrations.on_base.config import BaseSizes
from penblend.training.tokens.sequences import through_end
from penblend.training.tokens.tokenizer import END

GAP = -1  # stands for any number of tokens, or none

_COMMON_TOKENS = 1500  # of the base's, which training learned to hold down
_HANDICAP = 2  # nats, on tokens that training did not hold down
_BARRED = 30.0  # nats, on the base's marks, which are no text
_GAIN = 0.1


class Adapter(nn.Module):
    def __init__(self, width: int, inner: int, condition: int) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(width, inner), nn.Linear(inner, width)
        self.style = nn.Linear(condition, inner, bias=False)

    def forward(self, states: Tensor, condition: Tensor) -> Tensor:
        # Bases differ a thousandfold in the size of their states, and a few numbers dwarf the rest.
        size = states.abs().mean(-1, keepdim=True)
        inner = self.down((states / size).clamp(-5, 5)) + self.style(condition)[:, None]
        return states + _GAIN * size * self.up(F.gelu(inner))


@dataclass
class Past:
    """It holds the base's attention cache. Taking rows of it changes it."""

    cache: Any = None

    def __getitem__(self, rows: Tensor) -> Self:
        self.cache.reorder_cache(rows)
        return self


class AdaptedDecoder(nn.Module):
    """Tokens are numbered with the corpus's commonest first, so a short output layer is a slice."""

    base_ids: Tensor
    head: Tensor
    handicap: Tensor
    backbone: Backbone

    def __init__(self, base: BaseSizes, inner: int, vocabulary: int, condition: int) -> None:
        super().__init__()
        self.adapters = nn.ModuleList(
            Adapter(base.width, inner, condition) for _ in range(base.layers + 1)
        )
        self.bias = nn.Parameter(torch.zeros(min(base.learned + _COMMON_TOKENS, vocabulary)))
        self.register_buffer("base_ids", torch.zeros(vocabulary, dtype=torch.long))

    def attach(self, backbone: Backbone) -> None:
        self.backbone = backbone
        head = backbone.output_embeddings[self.base_ids]
        head -= head[: len(self.bias)].mean(0)  # GPT-2's logits are too far from 0 for bfloat16
        self.register_buffer("head", head.to(backbone.dtype), persistent=False)
        is_mark = torch.isin(self.base_ids, torch.tensor(backbone.marks))
        is_mark[END] = False
        rare = torch.arange(len(is_mark)) >= len(self.bias)
        self.register_buffer("handicap", _HANDICAP * rare + _BARRED * is_mark, persistent=False)

    def _decode(self, tokens: Tensor, condition: Tensor, **options: Any) -> tuple[Tensor, Any]:
        adjust = partial(self._adjust, condition)
        states, cache = self.backbone.decode(self.base_ids[tokens], adjust, **options)
        return self.adapters[-1](states, condition) * self.backbone.output_scale, cache

    def _adjust(self, condition: Tensor, block: int, states: Tensor) -> Tensor:
        return self.adapters[block](states, condition)

    def read_gapped(self, gapped: Tensor) -> Memory:
        """Read sentences that are to be written out with their gaps filled."""
        assert self.backbone.gap is not None
        ids = self.base_ids[gapped].masked_fill(gapped == GAP, self.backbone.gap)
        return self.backbone.memory(ids, (gapped != END).sum(1))

    def log_likelihood(self, tokens: Tensor, condition: Tensor) -> Tensor:
        """Score whole sentences [B, T]."""
        real = through_end(tokens)
        states = self._decode(tokens[:, :-1], condition)[0][real]
        log_p = -F.cross_entropy(*self.short_logits(states, tokens[real]), reduction="none")
        return log_p.new_zeros(len(tokens)).index_add(0, real.nonzero()[:, 0], log_p)

    def short_logits(self, states: Tensor, expected: Tensor) -> tuple[Tensor, Tensor]:
        """Give logits of the common tokens and then of an `expected` rare one, and its column."""
        common = len(self.bias)
        logits = F.linear(states.to(self.head.dtype), self.head[:common]).float()
        rare = (states * self.head[expected]).sum(1) - _HANDICAP
        rare = rare.masked_fill(expected < common, -torch.inf)[:, None]
        logits = torch.cat([logits + (self.bias - self.handicap[:common]), rare], 1)
        return logits, expected.clamp(max=common)

    def start(self, condition: Tensor) -> tuple[Tensor, Past]:
        return condition[:, :0], Past()

    def step(
        self,
        token: Tensor,
        state: tuple[Tensor, Past],
        condition: Tensor,
        memory: Memory | None = None,
    ) -> tuple[Tensor, Past]:
        cache = state[1].cache
        tokens = token[:, None][:, : cache is not None]  # the base has a start mark
        states, cache = self._decode(tokens, condition, memory=memory, cache=cache, caching=True)
        return states[:, -1], Past(cache)

    def logits(self, states: Tensor, condition: Tensor) -> Tensor:
        """Score the whole vocabulary, so as to write words that the corpus lacks."""
        bias = F.pad(self.bias, (0, len(self.head) - len(self.bias))) - self.handicap
        return F.linear(states.to(self.head.dtype), self.head) + bias
