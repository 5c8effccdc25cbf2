"""Greedy decoding that checks a stretch of the source at each pass, since a rewrite mostly copies.

This is speculative decoding (Leviathan et al. 2023), with the source as the draft.
"""

import math
from collections.abc import Sequence
from itertools import islice

from penblend.inference.search import Hypothesis, SearchTask, extensions
from penblend.inference.steps import Steps
from penblend.inference.tokenizer import BaseTokenizer, Tokens

_PASS_TOKENS = 5  # that take as long to multiply as the weights take to fetch, once a pass
_LONGEST_DRAFT = 11


def drafted_search(
    steps: Steps, tokenizer: BaseTokenizer, tasks: Sequence[SearchTask], room: float = math.inf
) -> list[list[Hypothesis]]:
    """Find what a beam of one would, in fewer passes."""
    rows = [Hypothesis(0, (), False, task, task) for task in range(len(tasks))]
    finished: list[list[Hypothesis]] = [[] for _ in tasks]
    longest = [int(min(task.max_tokens, room)) for task in tasks]
    drafts: list[Tokens] = [[] for _ in rows]
    while True:
        guesses = [
            row._replace(logprob=0, tokens=(*row.tokens, *draft[:length]))
            for row, draft in zip(rows, drafts, strict=True)
            for length in range(len(draft) + 1)
        ]
        following = extensions(steps.logits, guesses, tasks, 1, tokenizer)
        places, rejected, going_on = [], [], []
        for place, (row, draft) in enumerate(zip(rows, drafts, strict=True)):
            grown = _accepted(row, draft, list(islice(following, len(draft) + 1)))
            if grown.finished:
                finished[row.task] = [grown]
            elif len(grown.tokens) <= longest[row.task]:
                places.append(place)
                rejected.append(len(row.tokens) + len(draft) + 1 - len(grown.tokens))
                going_on.append(grown)
        if not (rows := going_on):
            return finished
        drafts = [
            _draft(row, tasks[row.task], len(rows))[: longest[row.task] - len(row.tokens)]
            for row in rows
        ]
        runs = [[row.tokens[-1], *draft] for row, draft in zip(rows, drafts, strict=True)]
        steps.verify(places, rejected, runs)


def _accepted(row: Hypothesis, draft: Tokens, following: Sequence[Hypothesis]) -> Hypothesis:
    """Grow a row by the model's own choices, for as long as the draft guessed them."""
    for chosen, guess in zip(following, [*draft, None], strict=True):
        row = chosen._replace(logprob=row.logprob + chosen.logprob)
        if row.finished or row.tokens[-1] != guess:
            break
    return row


def _draft(row: Hypothesis, task: SearchTask, rows: int) -> Tokens:
    """Draft the tokens whose chance is worth their cost.

    After k copied tokens, n more follow with a chance of about k / (k + n). Each saves its row's
    share of a pass, so a large batch drafts little.
    """
    copied, rest = task.copying.continuation(row.tokens)
    return rest[: min(copied * _PASS_TOKENS // rows, _LONGEST_DRAFT)]
