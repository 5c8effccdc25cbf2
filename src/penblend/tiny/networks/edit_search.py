"""Decoding a content block: walk its slots and carry out the editor's actions."""

from dataclasses import dataclass

import torch
from torch import Tensor

from penblend.gmm_wae.search import draw
from penblend.tiny.networks.slots import SlotNetwork
from penblend.training.tokens.edits import ACTIONS, DELETE, INSERT, KEEP, REPLACE
from penblend.training.tokens.tokenizer import END

EDITABLE, KEPT, SEALED = range(3)  # a sealed slot is kept, and nothing is inserted before it

_PLAUSIBLE_NATS = 5  # guidance may only promote choices this near the best
_TEMPERATURE = 0.8
_BARRED = -1e9
_EVERY_ROW = slice(None)


@dataclass(frozen=True)
class Reading:
    """It holds rows to decode, under one view of the style, or two for guidance."""

    tokens: Tensor  # [B, S], the slots' nearest tokens
    memory: Tensor  # [views, B, S, hidden]
    latent: Tensor  # [views, B, latent]


def read_content(
    network: SlotNetwork,
    slots: Tensor,
    latent: Tensor,
    tokens: Tensor | None = None,
    guided: bool = False,
    controls: Tensor | None = None,
) -> Reading:
    """Read slots [B, S, slot] under each of their latents [B, copies, latent].

    `tokens` spares the search for the nearest ones. Guidance's second view is the style moved as
    far in the opposite direction.
    """
    slots, lengths = network.tidy(slots)
    read_style = network.slot_posterior(slots, lengths).chunk(2, -1)[0]
    tokens = network.nearest_tokens(slots) if tokens is None else tokens
    slots, lengths, read_style, tokens, context = (
        part.repeat_interleave(latent.shape[1], 0)
        for part in (slots, lengths, read_style, tokens, network.context(tokens))
    )
    latent = latent.flatten(0, 1)
    views = [latent, 2 * read_style - latent] if guided else [latent]
    memory = [network.editor.read(slots, lengths, v - read_style, context, controls) for v in views]
    return Reading(tokens, torch.stack(memory), torch.stack(views))


def edit(
    network: SlotNetwork,
    reading: Reading,
    guidance: float = 0,
    uniform: Tensor | None = None,
    locks: Tensor | None = None,
    caution: float = 0,
    nudges: Tensor | None = None,
) -> Tensor:
    """Write tokens [B * draws, T], greedily unless `uniform` [B, draws, steps, 2] is in [0, 1).

    Draws that have chosen alike so far are one path, which is computed once.
    Guidance g scores a choice by log p + g (log p - log p'), with p' from the second view.
    `locks` [B, S] holds EDITABLE, KEPT or SEALED for each slot.
    With `caution` c, a new token needs p(action) p(token)^c above the probability of keeping.
    `nudges` [draws, actions], in place of `uniform`, are added to the scores for starting an edit.
    """
    decoder, editor = network.decoder, network.editor
    views, batch = reading.latent.shape[:2]
    lengths = (reading.tokens != END).sum(1)
    room = lengths + lengths // 2 + 8  # past this a row may only copy, so every row ends
    locks = torch.zeros_like(reading.tokens) if locks is None else locks
    # For each path: its row of the reading, how far it has read and written, and its last action
    row = torch.arange(batch)
    read, written, previous = (torch.zeros_like(row) for _ in range(3))
    flat = reading.latent.flatten(0, 1)
    begun = decoder.step(torch.full_like(row, END).repeat(views), decoder.start(flat), flat)
    state, cell = (part.unflatten(0, (views, batch)) for part in begun)
    # For each draw that has not ended: its place in the output, and its path
    draws = uniform.shape[1] if uniform is not None else len(nudges) if nudges is not None else 1
    path = row.repeat_interleave(draws)
    live = torch.arange(len(path))
    output = lengths.new_full((len(live), int((room + lengths).max()) + 1), END)
    step = 0
    while len(live):
        chance = None if uniform is None else uniform.flatten(0, 1)[live, step % uniform.shape[2]]
        considered = editor.consider(reading.memory[:, row, read], state, previous)
        logits = editor.choose(considered)
        in_view, lock = reading.tokens[row, read], locks[row, read]
        logits[:, (in_view == END) | (lock != EDITABLE), DELETE : REPLACE + 1] = _BARRED
        logits[:, (written >= room[row]) | (lock == SEALED), DELETE:] = _BARRED
        scores = _guided(logits, guidance)[path]
        if nudges is not None:
            scores += nudges[live % draws] * (previous[path] == KEEP)[:, None]
        action = scores.argmax(1) if chance is None else _drawn(scores, chance[:, 0])
        token = in_view[path]
        if len(new := (action >= REPLACE).nonzero()[:, 0]):
            asked, place = (path[new] * len(ACTIONS) + action[new]).unique(return_inverse=True)
            askers, wanted = asked // len(ACTIONS), asked % len(ACTIONS)
            correction = editor.correction(considered[:, askers], wanted)
            guesses = decoder.logits(state[:, askers], reading.latent[:, row[askers]], correction)
            total = guesses[0].logsumexp(1) if caution else None
            guesses[..., decoder.unwritable] = _BARRED
            guided = _guided(guesses, guidance)
            guess = (
                guided.argmax(1)[place] if chance is None else _drawn(guided, chance[new, 1], place)
            )
            if total is not None:
                surprise = total[place] - guesses[0, place, guess]
                sure = scores[new, action[new]] - scores[new, KEEP] > caution * surprise
                action[new[~sure]] = KEEP
                new, guess = new[sure], guess[sure]
            token[new] = guess
        output[live, written[path]] = token * (action != DELETE)
        going = token != END
        choices = ((path * len(ACTIONS) + action) << 32 | token)[going]
        live, (choices, path) = live[going], choices.unique(return_inverse=True)
        token, parent = choices & 2**32 - 1, (choices >> 32) // len(ACTIONS)
        previous = (choices >> 32) % len(ACTIONS)
        writes = previous != DELETE
        row = row[parent]
        read, written = read[parent] + (previous != INSERT), written[parent] + writes
        before = state[:, parent], cell[:, parent]
        after = decoder.step(
            token.repeat(views),
            (before[0].flatten(0, 1), before[1].flatten(0, 1)),
            reading.latent[:, row].flatten(0, 1),
        )
        state, cell = (part.view_as(before[0]) for part in after)
        if len(still := (~writes).nonzero()[:, 0]):
            state[:, still], cell[:, still] = before[0][:, still], before[1][:, still]
        step += 1
    return output


def _guided(logits: Tensor, guidance: float) -> Tensor:
    """Give scores [N, choices] from `logits` [views, N, choices]."""
    scores = logits[0]
    if not guidance:
        return scores
    implausible = scores < scores.amax(1, keepdim=True) - _PLAUSIBLE_NATS
    return (scores + guidance * (scores - logits[1])).masked_fill(implausible, -torch.inf)


def _drawn(scores: Tensor, uniform: Tensor, rows: Tensor | slice = _EVERY_ROW) -> Tensor:
    """Draw a choice for each of `rows`, or take the best where `uniform` is negative."""
    drawn = draw((scores / _TEMPERATURE).softmax(1)[rows], uniform.clamp(min=0))
    return torch.where(uniform < 0, scores.argmax(1)[rows], drawn)
