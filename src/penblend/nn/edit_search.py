"""Decoding a content block: walk its slots and carry out the editor's actions."""

from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor

from penblend.data.edits import DELETE, INSERT, KEEP, REPLACE
from penblend.data.tokenizer import END
from penblend.nn.networks import SlotNetwork
from penblend.nn.search import draw

FREE, KEPT, SEALED = range(3)  # a sealed slot is kept, and nothing is inserted before it

_PLAUSIBLE_NATS = 5  # guidance may only promote choices this near the best
_TEMPERATURE = 0.8


@dataclass(frozen=True)
class Reading:
    """Rows of content to decode, under one view of the style, or two for guidance."""

    tokens: Tensor  # [B, S], the slots' nearest tokens
    memory: Tensor  # [views, B, S, hidden]
    latent: Tensor  # [views, B, latent]


def read_content(
    network: SlotNetwork, slots: Tensor, latent: Tensor, guided: bool = False, copies: int = 1
) -> Reading:
    """Read slots [B, S, slot] under `copies` latents each, [B * copies, latent].

    Guidance's second view is the style moved as far in the opposite direction.
    """
    slots, lengths = network.tidy(slots)
    own = network.slot_posterior(slots, lengths).chunk(2, -1)[0]
    tokens = network.nearest_tokens(slots)
    slots, lengths, own, tokens = (
        part.repeat_interleave(copies, 0) for part in (slots, lengths, own, tokens)
    )
    views = [latent, 2 * own - latent] if guided else [latent]
    memory = [network.editor.read(slots, lengths, view - own) for view in views]
    return Reading(tokens, torch.stack(memory), torch.stack(views))


def edit(
    network: SlotNetwork,
    reading: Reading,
    guidance: float = 0,
    uniform: Tensor | None = None,
    locks: Tensor | None = None,
    caution: float = 0,
) -> Tensor:
    """Tokens [B, T]. Rows are greedy unless `uniform` [B, steps, 2] gives them numbers in [0, 1).

    Guidance g scores a choice by log p + g (log p - log p'), with p' from the second view.
    `locks` [B, S] holds FREE, KEPT or SEALED for each slot.
    With `caution` c, a new token needs p(action) p(token)^c above the probability of keeping.
    """
    decoder, editor = network.decoder, network.editor
    views, batch = reading.latent.shape[:2]
    lengths = (reading.tokens != END).sum(1)
    room = lengths + lengths // 2 + 8  # past this a row may only copy, so every row ends
    output = lengths.new_full((batch, int((room + lengths).max()) + 1), END)
    live = torch.arange(batch, device=lengths.device)
    read, written, previous = (torch.zeros_like(live) for _ in range(3))
    flat = reading.latent.flatten(0, 1)
    begun = decoder.step(torch.full_like(live, END).repeat(views), decoder.start(flat), flat)
    state = torch.stack(begun).unflatten(1, (views, batch))  # [2, views, live, hidden]
    step = 0
    while len(live):
        latent = reading.latent[:, live]
        chance = None if uniform is None else uniform[live, step % uniform.shape[1]]
        considered = editor.consider(reading.memory[:, live, read], state[0], previous)
        logits = editor.choose(considered)
        token = reading.tokens[live, read]
        lock = torch.zeros_like(token) if locks is None else locks[live, read]
        logits[:, (token == END) | (lock != FREE), DELETE : REPLACE + 1] = -1e9
        action = _pick(logits, guidance, None if chance is None else chance[:, 0])
        action[(written >= room[live]) | (lock == SEALED)] = KEEP
        if len(new := (action >= REPLACE).nonzero()[:, 0]):
            correction = editor.correction(considered[:, new], action[new])
            guesses = decoder.logits(state[0][:, new], latent[:, new], correction)
            guesses[..., END] = -1e9
            guess = _pick(guesses, guidance, None if chance is None else chance[new, 1])
            if caution:
                doubt = F.cross_entropy(guesses[0], guess, reduction="none")
                sure = logits[0, new, action[new]] - caution * doubt > logits[0, new, KEEP]
                action[new[~sure]] = KEEP
                new, guess = new[sure], guess[sure]
            token[new] = guess
        writes = action != DELETE
        output[live, written] = token * writes
        before = state[0].flatten(0, 1), state[1].flatten(0, 1)
        after = torch.stack(decoder.step(token.repeat(views), before, latent.flatten(0, 1)))
        state = torch.where(writes[:, None], after.view_as(state), state)
        going = (token != END).nonzero()[:, 0]
        live, previous, state = live[going], action[going], state[:, :, going]
        read, written = (read + (action != INSERT))[going], (written + writes)[going]
        step += 1
    return output


def _pick(logits: Tensor, guidance: float, uniform: Tensor | None) -> Tensor:
    """One choice a row of `logits` [views, N, choices]; greedy where `uniform` is negative."""
    scores = logits[0]
    if guidance:
        implausible = scores < scores.amax(1, keepdim=True) - _PLAUSIBLE_NATS
        scores = (scores + guidance * (scores - logits[1])).masked_fill(implausible, -torch.inf)
    if uniform is None:
        return scores.argmax(1)
    drawn = draw((scores / _TEMPERATURE).softmax(1), uniform.clamp(min=0))
    return torch.where(uniform < 0, scores.argmax(1), drawn)
