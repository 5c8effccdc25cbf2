"""A beam search with a bias for or against copying, which drops a row as soon as it is beaten."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from torch import Tensor

from penblend.inference.copying import Copying
from penblend.inference.steps import Steps
from penblend.inference.tokenizer import BaseTokenizer, Tokens

_SHORTFALL_PENALTY = 1  # for each token by which a hypothesis ends short of `min_tokens`


class SearchTask(NamedTuple):
    """One prompt to continue. An end token finishes a hypothesis, and so may `stops`."""

    prompt: Tokens
    copying: Copying
    max_tokens: int
    min_tokens: int = 0
    stops: Callable[[Sequence[int]], bool] | None = None
    allows: Callable[["Hypothesis"], bool] | None = None  # any other is dropped from a beam


class Beam(NamedTuple):
    width: int
    margin: float  # of log probability behind the best, at which a row is dropped


class Hypothesis(NamedTuple):
    logprob: float  # after the biases
    tokens: tuple[int, ...]
    finished: bool
    task: int
    parent: int  # the row that it grew from


def beam_search(
    steps: Steps,
    tokenizer: BaseTokenizer,
    tasks: Sequence[SearchTask],
    beam: Beam,
    room: float = math.inf,
) -> list[list[Hypothesis]]:
    """Find each task's finished hypotheses, best first. There are none if all ran out of room."""
    rows = [Hypothesis(0, (), False, task, task) for task in range(len(tasks))]
    finished: list[list[Hypothesis]] = [[] for _ in tasks]
    while True:
        grown: dict[int, list[Hypothesis]] = defaultdict(list)
        for hypothesis in extensions(steps.logits, rows, tasks, beam.width, tokenizer):
            if not (allows := tasks[hypothesis.task].allows) or allows(hypothesis):
                grown[hypothesis.task].append(hypothesis)
        rows = []
        for task, options in grown.items():
            best = sorted([*options, *finished[task]], reverse=True)[: beam.width]
            best = [option for option in best if option.logprob >= best[0].logprob - beam.margin]
            finished[task] = [option for option in best if option.finished]
            longest = min(tasks[task].max_tokens, room)
            rows += [o for o in best if not o.finished and len(o.tokens) <= longest]
        if not rows:
            return finished
        steps.advance([row.parent for row in rows], [row.tokens[-1] for row in rows])


def extensions(
    logits: Tensor,
    rows: Sequence[Hypothesis],
    tasks: Sequence[SearchTask],
    width: int,
    tokenizer: BaseTokenizer,
) -> Iterator[Hypothesis]:
    """Yield each row's `width` likeliest next tokens, as hypotheses. No text may be empty."""
    logits, ends = logits[:, : tokenizer.size], tokenizer.ends
    logits[:, sorted(tokenizer.special - ends if rows[0].tokens else tokenizer.special)] = -math.inf
    biased = [
        (number, token, bias)
        for number, row in enumerate(rows)
        for token, bias in tasks[row.task].copying.logit_bias(row.tokens).items()
    ]
    if biased:
        numbers, tokens, biases = map(list, zip(*biased, strict=True))
        logits[numbers, tokens] += logits.new_tensor(biases)
    logprobs, choices = logits.log_softmax(1).topk(width)
    for number, row in enumerate(rows):
        task = tasks[row.task]
        shortfall = _SHORTFALL_PENALTY * max(task.min_tokens - len(row.tokens), 0)
        for token, logprob in zip(choices[number].tolist(), logprobs[number].tolist(), strict=True):
            written = (*row.tokens, token)
            done = token in ends or bool(task.stops and task.stops(written))
            total = row.logprob + logprob - (shortfall if done else 0)
            yield Hypothesis(total, written, done, row.task, number)
