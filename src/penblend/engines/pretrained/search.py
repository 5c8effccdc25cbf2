"""A beam search that leans for or against copying, and drops a row as soon as it is beaten."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.engines.pretrained.copying import Copying
from penblend.engines.pretrained.prompts import Prompts, Tokens
from penblend.engines.pretrained.steps import Steps

_FOR_A_LACKING_TOKEN = 1  # nat


class Task(NamedTuple):
    prompt: Tokens
    copying: Copying
    longest: int
    shortest: int = 0  # ending before this costs something for each token


class Beam(NamedTuple):
    width: int
    margin: float  # nats behind the best, at which a row is dropped


class Hypothesis(NamedTuple):
    nats: float  # its log probability, with the leans
    tokens: tuple[int, ...]
    task: int
    parent: int  # the row that it grew from


def search(
    steps: Steps, prompts: Prompts, tasks: Sequence[Task], beam: Beam
) -> list[list[Hypothesis]]:
    """Each task's finished hypotheses, best first; none if all ran out of room."""
    rows = [Hypothesis(0, (), task, task) for task in range(len(tasks))]
    finished: list[list[Hypothesis]] = [[] for _ in tasks]
    banned = torch.tensor(sorted(prompts.marks), device=steps.logits.device)  # no empty rewrite
    while True:
        logits = steps.logits[:, : prompts.size].index_fill_(1, banned, -math.inf)
        grown: dict[int, list[Hypothesis]] = defaultdict(list)
        for hypothesis in _extensions(logits, rows, tasks, beam.width, prompts.end):
            grown[hypothesis.task].append(hypothesis)
        rows = []
        for task, options in grown.items():
            best = sorted([*options, *finished[task]], reverse=True)[: beam.width]
            best = [option for option in best if option.nats >= best[0].nats - beam.margin]
            finished[task] = [option for option in best if option.tokens[-1] == prompts.end]
            going = (option for option in best if option.tokens[-1] != prompts.end)
            rows += [option for option in going if len(option.tokens) <= tasks[task].longest]
        if not rows:
            return finished
        banned = banned[banned != prompts.end]
        steps.advance([row.parent for row in rows], [row.tokens[-1] for row in rows])


def _extensions(
    logits: Tensor, rows: Sequence[Hypothesis], tasks: Sequence[Task], width: int, end: int
) -> Iterator[Hypothesis]:
    leaning = [
        (number, token, lean)
        for number, row in enumerate(rows)
        for token, lean in tasks[row.task].copying.leans(row.tokens).items()
    ]
    if leaning:
        numbers, tokens, leans = map(list, zip(*leaning, strict=True))
        logits[numbers, tokens] += logits.new_tensor(leans)
    if width == 1:  # nothing is compared with it, so it needs no probability
        choices, gains = logits.argmax(1, keepdim=True), logits.new_zeros(len(rows), 1)
    else:
        gains, choices = logits.log_softmax(1).topk(width)
    for number, (row, *top) in enumerate(zip(rows, choices.tolist(), gains.tolist(), strict=True)):
        lacking = _FOR_A_LACKING_TOKEN * max(tasks[row.task].shortest - len(row.tokens), 0)
        for token, gain in zip(*top, strict=True):
            yield Hypothesis(
                row.nats + gain - lacking * (token == end), (*row.tokens, token), row.task, number
            )
