"""Drawing a token for each row, until it has written its sentences."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from penblend.inference.steps import Steps
from penblend.inference.tokenizer import BaseTokenizer, Tokens
from penblend.protocols import Decoding

TOP_K = 64
_NEVER = -1e9
_FOR_NO_WORD = 10  # after a sentence, where a base would put a verse's number or a citation
_WORD = re.compile(r"[^\W\d_]|[\"'“‘«„¿¡]")
_SIGN = re.compile(r"[.!?…][\"'”’)\]]*$")
_FULL_STOP = re.compile(r"(?:[!?]|\b[a-z]{3,}\.)[)\]]*$")  # and not "Mr." or "e.g."


@dataclass
class Line:
    row: int  # at the start
    tokens: Tokens = field(default_factory=list)
    surprises: list[float] = field(default_factory=list)  # -logprob of each token and the end
    ended: bool = False
    sentences: int = 0  # that it has finished
    finished: int = 0  # how many tokens those take
    punctuated: bool = False  # whether one of those ended with a sign


Steering = Callable[[list[Line], Tensor], Tensor]  # (lines, tokens [lines, k]) -> logit bias


@dataclass(frozen=True)
class Limits:
    sentences: int
    tokens: int
    min_p: float  # of the likeliest token's chance
    after_a_word: bool  # the user's start, which the first token must not lengthen


def sampled(
    steps: Steps,
    tokenizer: BaseTokenizer,
    decoding: Decoding,
    limits: Limits,
    steering: Steering | None,
) -> list[Line]:
    """Sample each row to the end of its sentences, which a line break marks.

    Where more sentences are wanted, the likeliest tokens other than a break go on.
    """
    going = list(lines := [Line(row) for row in range(len(steps.logits))])
    for step in range(limits.tokens):
        logits = steps.logits[:, : tokenizer.size]
        logprobs, options = logits.topk(min(TOP_K, tokenizer.size))
        logprobs, options = (logprobs - logits.logsumexp(1, keepdim=True)).cpu(), options.cpu()
        breaks = _where(
            options, lambda token: token in tokenizer.special or tokenizer.breaks_line(token)
        )
        glued = _where(options, tokenizer.continues_word)
        ends = (
            breaks | _opens_a_sentence(going, options, tokenizer)
            if limits.sentences > 1
            else breaks
        )
        banned = (ends | glued & limits.after_a_word) & (step == 0)
        banned |= ends & torch.tensor([_must_go_on(line, tokenizer) for line in going])[:, None]
        logit_bias = steering(going, options) if steering else torch.zeros(())
        choices = _drawn(logprobs.masked_fill(banned, _NEVER), logit_bias, decoding, limits)
        stops = ends.gather(1, choices)[:, 0]
        for line, stop in zip(going, stops.tolist(), strict=True):
            if stop:
                line.sentences, line.finished = line.sentences + 1, len(line.tokens)
                line.punctuated |= _ends_with_a_sign(line, tokenizer)
            line.ended = line.sentences >= limits.sentences
        goes_on = stops & torch.tensor([not line.ended for line in going])
        surprises = -logprobs.gather(1, choices)[:, 0]
        if goes_on.any():
            wordless = _where(options, lambda token: not _WORD.match(tokenizer.decode([token])))
            onward = logprobs.masked_fill(breaks | glued, _NEVER) - _FOR_NO_WORD * wordless
            further = _drawn(onward, logit_bias, decoding, limits)
            choices[goes_on] = further[goes_on]
        tokens = options.gather(1, choices)[:, 0].tolist()
        for line, token, surprise in zip(going, tokens, surprises.tolist(), strict=True):
            # A token such as "?\n" ends the line, and also belongs to it.
            closes = tokenizer.breaks_line(token) and tokenizer.decode([token])
            line.tokens += [token] if closes or not line.ended else []
            line.surprises.append(surprise)
        if not (parents := _survivors(going)) or step + 1 == limits.tokens:
            break
        going = [going[parent] for parent in parents]
        steps.advance(parents, [line.tokens[-1] for line in going])
    return lines


def _opens_a_sentence(lines: list[Line], options: Tensor, tokenizer: BaseTokenizer) -> Tensor:
    """Find each capital or bracket after a full stop, which counts with no line break."""
    tails = (tokenizer.decode(line.tokens[line.finished :][-6:]) for line in lines)
    stopped = [bool(_FULL_STOP.search(tail)) for tail in tails]
    return _where(options, tokenizer.opens_sentence) & torch.tensor(stopped)[:, None]


def _must_go_on(line: Line, tokenizer: BaseTokenizer) -> bool:
    """In a paragraph, a sentence needs a word, and a sign at its end if the others have one."""
    if line.sentences and not any(map(str.isalnum, tokenizer.decode(line.tokens[line.finished :]))):
        return True
    return line.punctuated and not _ends_with_a_sign(line, tokenizer)


def _ends_with_a_sign(line: Line, tokenizer: BaseTokenizer) -> bool:
    return bool(_SIGN.search(tokenizer.decode(line.tokens[-3:])))


def _where(options: Tensor, holds: Callable[[int], bool]) -> Tensor:
    distinct, places = options.unique(return_inverse=True)
    return torch.tensor(list(map(holds, distinct.tolist())))[places]


def _drawn(logprobs: Tensor, logit_bias: Tensor, decoding: Decoding, limits: Limits) -> Tensor:
    """Draw a place [rows, 1] among the options. No bias brings in a token below min_p."""
    absurd = (logprobs - logprobs.amax(1, keepdim=True)).exp() < limits.min_p
    scores = (logprobs + logit_bias).masked_fill(absurd, _NEVER)
    if not decoding.temperature:
        return scores.argmax(1, keepdim=True)
    chances, places = (scores / decoding.temperature).softmax(1).sort(1, descending=True)
    chances[chances.cumsum(1) - chances >= decoding.top_p] = 0
    return places.gather(1, chances.multinomial(1, generator=decoding.generator))


def _survivors(lines: list[Line]) -> list[int]:
    """List the rows that go on. The last fill the places of those that ended, so few move."""
    alive = [row for row, line in enumerate(lines) if not line.ended]
    return [alive.pop() if lines[row].ended else row for row in range(len(alive))]
