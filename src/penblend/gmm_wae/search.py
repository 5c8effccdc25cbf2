"""Writing a sentence from z (§4.3): greedily, as the thesis does, or by sampling or a beam."""

from collections.abc import Callable
from typing import Any, Protocol

import torch
from torch import Tensor

from penblend.protocols import Decoding
from penblend.training.tokens.sequences import through_end
from penblend.training.tokens.tokenizer import END

_COLDEST = 1e-4  # dividing by less would overflow


class Writer(Protocol):
    """A state is a pair that rows can be taken from, and its first half gives the logits."""

    def start(self, condition: Tensor) -> Any: ...

    def step(self, token: Tensor, state: Any, condition: Tensor) -> Any: ...

    def logits(self, states: Tensor, condition: Tensor) -> Tensor: ...

    def log_likelihood(self, tokens: Tensor, condition: Tensor) -> Tensor: ...


def draw(probabilities: Tensor, uniform: Tensor) -> Tensor:
    """Draw an index by `uniform` [B] from each row [B, N], which need not sum to one."""
    cumulative = probabilities.cumsum(1)
    points = uniform[:, None] * cumulative[:, -1:]
    return torch.searchsorted(cumulative, points, right=True)[:, 0].clamp(max=len(cumulative.T) - 1)


def nucleus(probabilities: Tensor, top_p: float) -> Tensor:
    """Zero all but the fewest likeliest entries that together reach `top_p`."""
    ranked = probabilities.sort(1, descending=True).values
    last = (ranked.cumsum(1) < top_p).sum(1, keepdim=True).clamp(max=ranked.shape[1] - 1)
    return probabilities * (probabilities >= ranked.gather(1, last))


def without_tail(probabilities: Tensor, min_p: float) -> Tensor:
    """Keep the entries that are at least `min_p` times as likely as the likeliest."""
    kept = probabilities * (probabilities >= min_p * probabilities.amax(1, keepdim=True))
    return kept / kept.sum(1, keepdim=True)


def write(
    decoder: Writer,
    condition: Tensor,
    steps: int,
    decoding: Decoding,
    steer: Callable[[Tensor], Tensor] | None = None,
) -> Tensor:
    """Write tokens [B, steps]. A row that runs out of room has no end mark.

    `steer` is given the tokens so far, and answers with what to add to the next one's logits.
    """
    if decoding.beam > 1:
        return beam_search(decoder, condition, steps, decoding.beam)
    output = condition.new_full((len(condition), steps), END, dtype=torch.long)
    live = torch.arange(len(condition), device=condition.device)
    token, state = output[:, 0].clone(), decoder.start(condition)
    for step in range(steps):
        state = decoder.step(token, state, condition)
        logits = decoder.logits(state[0], condition)
        if steer is not None and step:
            logits += steer(output[live, :step])
        if decoding.temperature:
            probabilities = logits.div_(max(decoding.temperature, _COLDEST)).softmax(1)
            if decoding.min_p:
                probabilities = without_tail(probabilities, decoding.min_p)
            if decoding.top_p < 1:
                probabilities = nucleus(probabilities, decoding.top_p)
            uniform = torch.rand(len(live), generator=decoding.generator)
            token = draw(probabilities, uniform.to(logits))
        else:
            token = logits.argmax(1)
        output[live, step] = token
        going = (token != END).nonzero()[:, 0]
        if not len(going):
            break
        if len(going) < len(live):
            live, token, condition = live[going], token[going], condition[going]
            state = state[0][going], state[1][going]
    return output


def beam_search(decoder: Writer, condition: Tensor, steps: int, width: int) -> Tensor:
    """Find the tokens [B, steps] of each row's best hypothesis, by log probability per token."""
    batch, device = len(condition), condition.device
    condition = condition.repeat_interleave(width, 0)
    first_beam = torch.arange(batch, device=device) * width
    output = torch.full((batch * width, steps), END, device=device)
    scores = torch.full((batch * width,), -torch.inf, device=device).index_fill(0, first_beam, 0)
    ended = torch.zeros(batch * width, dtype=torch.bool, device=device)
    token, state = output[:, 0].clone(), decoder.start(condition)
    for step in range(steps):
        state = decoder.step(token, state, condition)
        log_p = decoder.logits(state[0], condition).log_softmax(1)
        log_p[ended] = -torch.inf
        log_p[ended, END] = 0
        best = (scores[:, None] + log_p).view(batch, -1).topk(width)
        parent = (first_beam[:, None] + best.indices // log_p.shape[1]).flatten()
        scores, token = best.values.flatten(), best.indices.flatten() % log_p.shape[1]
        output, state, ended = output[parent], (state[0][parent], state[1][parent]), token == END
        output[:, step] = token
        if ended.all():
            break
    per_token = scores / through_end(output).sum(1)
    return output[first_beam + per_token.view(batch, width).argmax(1)]
