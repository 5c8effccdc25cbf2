"""A causal base that writes what a vector holds: its own logits, plus each token's match."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.engines.pretrained.bottleneck.encoder import Encoder
from penblend.engines.pretrained.copying import Copying
from penblend.engines.pretrained.int8 import has_int8, quantise
from penblend.engines.pretrained.prompts import Prompts, Tokens
from penblend.engines.pretrained.search import Beam, Task, search
from penblend.engines.pretrained.steps import padded

_FIRST_TRUST, _FEED = 10.0, 0.05  # nats for a whole match; the scale of what the base is fed
_RIVALS = 12  # of each token
_BEAM, _BATCH_ROWS, _SPARE_TOKENS = Beam(4, 3), 64, 4


class Bridge(nn.Module):
    """All that stands between a vector and the base."""

    def __init__(self, width: int, latent: int) -> None:
        super().__init__()
        self.encoder = Encoder(width, latent)
        self.feed = nn.Linear(2 * self.encoder.half_dim, width, bias=False)
        self.trust = nn.Linear(width, 2)  # in each half of the vector, at this token
        for weight in self.parameters():
            nn.init.zeros_(weight)


class Decoder(nn.Module):
    def __init__(self, base: Any, prompts: Prompts, bridge: Bridge, on_cpu: bool) -> None:
        super().__init__()
        self.body, self.bridge, self.prompts = base.base_model.eval(), bridge, prompts
        self.opening = prompts.markup(".")[-1]  # after which a word with its space is likely
        bridge.encoder.stand_on(base.get_input_embeddings().weight[: prompts.size])
        head = base.get_output_embeddings()
        weight = torch.cat([head.weight[: prompts.size], bridge.encoder.codes], 1)
        self.head = nn.Linear(weight.shape[1], len(weight), device="meta")
        self.head.weight = nn.Parameter(weight, False)
        bias = torch.zeros(prompts.size) if head.bias is None else head.bias[: prompts.size]
        self.head.bias = nn.Parameter(bias, False)
        self.scout = nn.Sequential(self.head)  # for all the logits, with no gradient
        if on_cpu and has_int8():
            tokens, real = self.tokens(["On 3 May, Anna said that the old bridge wasn't safe."])
            vectors = bridge.encoder(tokens, real)
            quantise(self.body, lambda: self._queries(vectors, tokens), differentiable=True)
            quantise(self.scout, lambda: self.scout(self._queries(vectors, tokens)))

    def tokens(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """[B, T], each with its end mark; and a mask of those that are no padding."""
        end = self.prompts.end
        return padded([[*row, end] for row in self.prompts.encode(texts)], end)

    def loss(self, vectors: Tensor, tokens: Tensor, real: Tensor) -> Tensor:
        """The mean cross-entropy, among the tokens that have any chance."""
        queries, labels = self._queries(vectors, tokens)[real].float(), tokens[real]
        with torch.no_grad():
            rivals = self.scout(queries).topk(_RIVALS, sorted=False).indices
        among = torch.cat([rivals.flatten(), labels]).unique()
        logits = F.linear(queries, self.head.weight[among], self.head.bias[among])
        return F.cross_entropy(logits.float(), torch.searchsorted(among, labels))

    def written(self, vectors: Tensor, longest: int) -> list[str]:
        texts, task = [], Task([], Copying([], []), longest + _SPARE_TOKENS)
        for batch in vectors.split(_BATCH_ROWS):
            rows = _Rows(self, batch, task.longest)
            for found in search(rows, self.prompts, [task] * len(batch), _BEAM):
                texts.append(self.prompts.decode(found[0].tokens[:-1]) if found else "")
        return texts

    def logits(self, queries: Tensor) -> Tensor:
        """The likeliest tokens' are exact, as in the loss: 8 bits can turn a close choice."""
        rough = self.scout(queries)
        rivals = rough.topk(_RIVALS, sorted=False).indices
        exact = (self.head.weight[rivals] @ queries[..., None])[..., 0] + self.head.bias[rivals]
        return rough.scatter_(1, rivals, exact.to(rough))

    def _queries(self, vectors: Tensor, tokens: Tensor) -> Tensor:
        remaining = self.bridge.encoder.remaining(vectors, tokens[:, :-1])
        before = F.pad(tokens[:, :-1], (1, 0), value=self.opening)
        return self.read(before, remaining, use_cache=False)[0]

    def read(self, tokens: Tensor, remaining: Tensor, **options: Any) -> tuple[Tensor, Any]:
        """The head's inputs [B, T, width + half] for each next token, and the base's cache."""
        inputs = self.body.get_input_embeddings()(tokens)
        fed = _FEED * self.bridge.feed(remaining.flatten(2))
        output = self.body(inputs_embeds=inputs + fed, **options)
        states = output.last_hidden_state
        trust = _FIRST_TRUST * self.bridge.trust(F.normalize(states, dim=2)).exp()
        wanted = (trust[..., None] * remaining).sum(2)
        return torch.cat([states, wanted], 2), output.get("cache")


class _Rows:
    """`Steps` from vectors."""

    def __init__(self, decoder: Decoder, vectors: Tensor, longest: int) -> None:
        self._decoder, self._vectors, self._longest = decoder, vectors, longest
        self._written: list[Tokens] = [[] for _ in vectors]
        self._cache: Any = None
        self._step([decoder.opening] * len(vectors))

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        self._cache.reorder_cache(torch.tensor(parents))
        self._vectors = self._vectors[parents]
        self._written = [[*self._written[p], t] for p, t in zip(parents, tokens, strict=True)]
        self._step(tokens)

    def _step(self, tokens: list[int]) -> None:
        decoder, written = self._decoder, torch.tensor(self._written, dtype=torch.long)
        remaining = decoder.bridge.encoder.remaining(self._vectors, written)[:, -1:]
        queries, self._cache = decoder.read(
            torch.tensor(tokens)[:, None], remaining, cache=self._cache, use_cache=True
        )
        self.logits = decoder.logits(queries[:, 0])
        if written.shape[1] == self._longest:
            self.logits[:, decoder.prompts.end] = self.logits.max() + 1e4
