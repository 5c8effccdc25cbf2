"""A pretrained decoder that small adapters condition on the latent block."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.config import BaseConfig
from penblend.data.tokenizer import END
from penblend.nn.backbone import Backbone
from penblend.nn.sequences import through_end

_COMMON_TOKENS = 1500  # of the base's own, which training must learn to hold down
_HANDICAP = 2  # nats, on tokens that training did not hold down
_BARRED = 30.0  # nats, on the base's own marks, which are no text
_GAIN = 0.1


class Adapter(nn.Module):
    def __init__(self, width: int, inner: int, condition: int) -> None:
        super().__init__()
        self.down, self.up = nn.Linear(width, inner), nn.Linear(inner, width)
        self.style = nn.Linear(condition, inner, bias=False)
        nn.init.zeros_(self.up.weight)
        nn.init.zeros_(self.up.bias)

    def forward(self, states: Tensor, condition: Tensor) -> Tensor:
        # Bases differ a thousandfold in the size of their states, and a few numbers dwarf the rest.
        size = states.detach().abs().mean(-1, keepdim=True)
        inner = self.down((states / size).clamp(-5, 5)) + self.style(condition)[:, None]
        return states + _GAIN * size * self.up(F.gelu(inner))


@dataclass
class Past:
    """The base's attention cache. Taking rows of it changes it."""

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

    def __init__(self, base: BaseConfig, inner: int, vocabulary: int, condition: int) -> None:
        super().__init__()
        self.adapters = nn.ModuleList(
            Adapter(base.width, inner, condition) for _ in range(base.layers + 1)
        )
        self.bias = nn.Parameter(torch.zeros(min(base.learned + _COMMON_TOKENS, vocabulary)))
        self.register_buffer("base_ids", torch.zeros(vocabulary, dtype=torch.long))

    def attach(self, backbone: Backbone) -> None:
        self.backbone = backbone
        head = backbone.output_embeddings[self.base_ids[: len(self.bias)]]
        self.register_buffer("head", head, persistent=False)
        is_mark = torch.isin(self.base_ids, torch.tensor(backbone.marks))
        is_mark[END] = False
        rare = torch.arange(len(is_mark)) >= len(self.bias)
        self.register_buffer("handicap", _HANDICAP * rare + _BARRED * is_mark, persistent=False)

    def _decode(self, tokens: Tensor, condition: Tensor, **caching: Any) -> tuple[Tensor, Any]:
        adjust = partial(self._adjust, condition)
        states, cache = self.backbone.decode(self.base_ids[tokens], adjust, **caching)
        return self.adapters[-1](states, condition) * self.backbone.output_scale, cache

    def _adjust(self, condition: Tensor, block: int, states: Tensor) -> Tensor:
        return self.adapters[block](states, condition)

    def log_likelihood(self, tokens: Tensor, condition: Tensor) -> Tensor:
        """[B], of whole sentences. A token outside the short output layer joins it for its turn."""
        real = through_end(tokens)
        states, target = self._decode(tokens[:, :-1], condition)[0][real], tokens[real]
        logits = F.linear(states, self.head, self.bias - self.handicap[: len(self.bias)]).float()
        rare = target >= len(self.bias)
        own = (states * self.backbone.output_embeddings[self.base_ids[target]]).sum(1) - _HANDICAP
        logits = torch.cat([logits, own.masked_fill(~rare, -torch.inf)[:, None]], 1)
        log_p = -F.cross_entropy(logits, target.clamp(max=len(self.bias)), reduction="none")
        return log_p.new_zeros(len(tokens)).index_add(0, real.nonzero()[:, 0], log_p)

    def start(self, condition: Tensor) -> tuple[Tensor, Past]:
        return condition[:, :0], Past()

    def step(
        self, token: Tensor, state: tuple[Tensor, Past], condition: Tensor
    ) -> tuple[Tensor, Past]:
        cache = state[1].cache
        tokens = token[:, None][:, : cache is not None]  # the base has its own start mark
        states, cache = self._decode(tokens, condition, cache=cache, caching=True)
        return states[:, -1], Past(cache)

    def logits(self, states: Tensor, condition: Tensor) -> Tensor:
        """Over the whole vocabulary, so that it can write words that the corpus lacks."""
        logits = F.linear(states, self.backbone.output_embeddings)[:, self.base_ids]
        return logits + F.pad(self.bias, (0, len(self.base_ids) - len(self.bias))) - self.handicap
