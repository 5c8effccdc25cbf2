"""A causal base that writes what a vector holds: its logits, plus each token's match."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.emb2emb.bottleneck.encoder import Encoder
from penblend.inference.copying import Copying
from penblend.inference.int8 import has_int8, quantise
from penblend.inference.search import Beam, SearchTask, beam_search
from penblend.inference.steps import Steps, padded
from penblend.inference.tokenizer import BaseTokenizer

_FIRST_TRUST, _FEED = 10.0, 0.05  # nats for a whole match; the scale of what the base is fed
_TOP_K = 12  # tokens at each place, whose logits are exact
_BEAM, _BATCH_ROWS, _SPARE_TOKENS = Beam(4, 3), 64, 4


class Bridge(nn.Module):
    """It is all that stands between a vector and the base."""

    def __init__(self, width: int, latent: int) -> None:
        super().__init__()
        self.encoder = Encoder(width, latent)
        self.feed = nn.Linear(2 * self.encoder.half_dim, width, bias=False)
        self.trust = nn.Linear(width, 2)  # in each half of the vector, at this token
        for weight in self.parameters():
            nn.init.zeros_(weight)


class Decoder(nn.Module):
    def __init__(self, base: Any, tokenizer: BaseTokenizer, bridge: Bridge, on_cpu: bool) -> None:
        super().__init__()
        self.body, self.bridge, self.tokenizer = base.base_model.eval(), bridge, tokenizer
        self.opening = tokenizer.markup(".")[-1]  # after which a word with its space is likely
        bridge.encoder.stand_on(base.get_input_embeddings().weight[: tokenizer.size])
        head = base.get_output_embeddings()
        weight = torch.cat([head.weight[: tokenizer.size], bridge.encoder.codes], 1)
        self.head = nn.Linear(weight.shape[1], len(weight), device="meta")
        self.head.weight = nn.Parameter(weight, False)
        bias = torch.zeros(tokenizer.size) if head.bias is None else head.bias[: tokenizer.size]
        self.head.bias = nn.Parameter(bias, False)
        self.rough_head = nn.Sequential(self.head)  # for all the logits, with no gradient
        if on_cpu and has_int8():
            tokens, attention_mask = self.tokens(
                ["On 3 May, Anna said that the old bridge wasn't safe."]
            )
            vectors = bridge.encoder(tokens, attention_mask)
            quantise(self.body, lambda: self._queries(vectors, tokens), differentiable=True)
            quantise(self.rough_head, lambda: self.rough_head(self._queries(vectors, tokens)))

    def tokens(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Give the tokens [B, T], with end marks, and a mask of those that are no padding."""
        end = self.tokenizer.end
        return padded([[*row, end] for row in self.tokenizer.encode(texts)], end)

    def loss(self, vectors: Tensor, tokens: Tensor, attention_mask: Tensor) -> Tensor:
        """Give the mean cross-entropy, among the tokens that have any chance."""
        queries, labels = (
            self._queries(vectors, tokens)[attention_mask].float(),
            tokens[attention_mask],
        )
        with torch.no_grad():
            top = self.rough_head(queries).topk(_TOP_K, sorted=False).indices
        among = torch.cat([top.flatten(), labels]).unique()
        logits = F.linear(queries, self.head.weight[among], self.head.bias[among])
        return F.cross_entropy(logits.float(), torch.searchsorted(among, labels))

    def written(self, vectors: Tensor, longest: int) -> list[str]:
        """Decode each vector by a beam search."""
        texts, task = [], SearchTask([], Copying([], []), longest + _SPARE_TOKENS)
        for batch in vectors.split(_BATCH_ROWS):
            opening = torch.full((len(batch), 1), self.opening)
            forward = partial(self._forward, batch, task.max_tokens)
            steps = Steps(forward, opening, torch.ones_like(opening, dtype=torch.bool))
            for found in beam_search(steps, self.tokenizer, [task] * len(batch), _BEAM):
                texts.append(self.tokenizer.decode(found[0].tokens) if found else "")
        return texts

    def _forward(
        self, vectors: Tensor, longest: int, tokens: Tensor, steps: Steps
    ) -> tuple[Tensor, Any]:
        remaining = self.bridge.encoder.remaining(vectors[steps.origins], steps.written)[:, -1:]
        queries, cache = self.read(tokens, remaining, cache=steps.cache, use_cache=True)
        logits = self.logits(queries[:, 0])
        if steps.written.shape[1] == longest:
            logits[:, self.tokenizer.end] = logits.max() + 1e4
        return logits, cache

    def logits(self, queries: Tensor) -> Tensor:
        """Give the likeliest tokens exact logits, as the loss does: 8 bits can turn a choice."""
        rough = self.rough_head(queries)
        top = rough.topk(_TOP_K, sorted=False).indices
        exact = (self.head.weight[top] @ queries[..., None])[..., 0] + self.head.bias[top]
        return rough.scatter_(1, top, exact.to(rough))

    def _queries(self, vectors: Tensor, tokens: Tensor) -> Tensor:
        remaining = self.bridge.encoder.remaining(vectors, tokens[:, :-1])
        before = F.pad(tokens[:, :-1], (1, 0), value=self.opening)
        return self.read(before, remaining, use_cache=False)[0]

    def read(self, tokens: Tensor, remaining: Tensor, **options: Any) -> tuple[Tensor, Any]:
        """Give the head's inputs [B, T, width + half] for each next token, and the cache."""
        inputs = self.body.get_input_embeddings()(tokens)
        fed = _FEED * self.bridge.feed(remaining.flatten(2))
        output = self.body(inputs_embeds=inputs + fed, **options)
        states = output.last_hidden_state
        trust = _FIRST_TRUST * self.bridge.trust(F.normalize(states, dim=2)).exp()
        wanted = (trust[..., None] * remaining).sum(2)
        return torch.cat([states, wanted], 2), output.get("cache")
