"""Drawing a token for each row, until it has written its sentences."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from penblend.engines.pretrained.prompts import Prompts, Tokens
from penblend.engines.pretrained.steps import Steps
from penblend.engines.protocols import Decoding
from penblend.errors import PenblendError

TOP_K = 64
_NEVER = -1e9
_SIGN = re.compile(r"[.!?…][\"'”’)\]]*$")
_FULL_STOP = re.compile(r"(?:[!?]|\b[a-z]{3,}\.)[)\]]*$")  # and not "Mr." or "e.g."


@dataclass
class Line:
    row: int  # at the start
    tokens: Tokens = field(default_factory=list)
    surprises: list[float] = field(default_factory=list)  # of each token and the end, in nats
    ended: bool = False
    sentences: int = 0  # that it has finished
    finished: int = 0  # how many tokens those take
    punctuated: bool = False  # whether one of those ended with a sign


Steering = Callable[[list[Line], Tensor], Tensor]  # (lines, tokens [lines, k]) -> nats to add


@dataclass(frozen=True)
class Limits:
    sentences: int
    tokens: int
    min_p: float  # of the likeliest token's chance
    after_a_word: bool  # the user's start, which the first token must not lengthen


def sampled(
    steps: Steps, prompts: Prompts, decoding: Decoding, limits: Limits, steering: Steering | None
) -> list[Line]:
    """A line break ends a sentence. Where more are wanted, the next likeliest tokens go on."""
    if decoding.beam > 1:
        raise PenblendError("This model samples. Beam search needs the recipe default.")
    going = list(lines := [Line(row) for row in range(len(steps.logits))])
    for step in range(limits.tokens):
        logits = steps.logits[:, : prompts.size]
        nats, options = logits.topk(min(TOP_K, prompts.size))
        nats, options = (nats - logits.logsumexp(1, keepdim=True)).cpu(), options.cpu()
        breaks = _where(options, lambda token: token in prompts.marks or prompts.breaks_line(token))
        glued = _where(options, prompts.continues_word)
        ends = (
            breaks | _opens_a_sentence(going, options, prompts) if limits.sentences > 1 else breaks
        )
        banned = (ends | glued & limits.after_a_word) & (step == 0)
        banned |= ends & torch.tensor([_must_go_on(line, prompts) for line in going])[:, None]
        leans = steering(going, options) if steering else torch.zeros(())
        choices = _drawn(nats.masked_fill(banned, _NEVER), leans, decoding, limits)
        stops = ends.gather(1, choices)[:, 0]
        for line, stop in zip(going, stops.tolist(), strict=True):
            if stop:
                line.sentences, line.finished = line.sentences + 1, len(line.tokens)
                line.punctuated |= _ends_with_a_sign(line, prompts)
            line.ended = line.sentences >= limits.sentences
        goes_on = stops & torch.tensor([not line.ended for line in going])
        surprises = -nats.gather(1, choices)[:, 0]
        if goes_on.any():
            further = _drawn(nats.masked_fill(breaks | glued, _NEVER), leans, decoding, limits)
            choices[goes_on] = further[goes_on]
        tokens = options.gather(1, choices)[:, 0].tolist()
        for line, token, surprise in zip(going, tokens, surprises.tolist(), strict=True):
            line.tokens += [] if line.ended else [token]
            line.surprises.append(surprise)
        if not (parents := _survivors(going)) or step + 1 == limits.tokens:
            break
        going = [going[parent] for parent in parents]
        steps.advance(parents, [line.tokens[-1] for line in going])
    return lines


def _opens_a_sentence(lines: list[Line], options: Tensor, prompts: Prompts) -> Tensor:
    """A capital or a bracket after a full stop, which counts though no line break came."""
    tails = (prompts.decode(line.tokens[line.finished :][-6:]) for line in lines)
    stopped = [bool(_FULL_STOP.search(tail)) for tail in tails]
    return _where(options, prompts.opens_sentence) & torch.tensor(stopped)[:, None]


def _must_go_on(line: Line, prompts: Prompts) -> bool:
    """In a paragraph, a sentence needs a word, and a sign at its end if the others have one."""
    if line.sentences and not any(map(str.isalnum, prompts.decode(line.tokens[line.finished :]))):
        return True
    return line.punctuated and not _ends_with_a_sign(line, prompts)


def _ends_with_a_sign(line: Line, prompts: Prompts) -> bool:
    return bool(_SIGN.search(prompts.decode(line.tokens[-3:])))


def _where(options: Tensor, holds: Callable[[int], bool]) -> Tensor:
    distinct, places = options.unique(return_inverse=True)
    return torch.tensor(list(map(holds, distinct.tolist())))[places]


def _drawn(nats: Tensor, leans: Tensor, decoding: Decoding, limits: Limits) -> Tensor:
    """Places [rows, 1] among the options. No lean brings in a token that the model finds absurd."""
    absurd = (nats - nats.amax(1, keepdim=True)).exp() < limits.min_p
    scores = (nats + leans).masked_fill(absurd, _NEVER)
    if not decoding.temperature:
        return scores.argmax(1, keepdim=True)
    chances, places = (scores / decoding.temperature).softmax(1).sort(1, descending=True)
    chances[chances.cumsum(1) - chances >= decoding.top_p] = 0
    return places.gather(1, chances.multinomial(1, generator=decoding.generator))


def _survivors(lines: list[Line]) -> list[int]:
    """The last rows fill the places of those that ended, so that few rows move in memory."""
    alive = [row for row, line in enumerate(lines) if not line.ended]
    return [alive.pop() if lines[row].ended else row for row in range(len(alive))]
