"""A causal model's search for one line, which follows a source and may copy from it."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.engines.pretrained.copying import Copying
from penblend.engines.pretrained.prompts import Tokens
from penblend.engines.pretrained.search import Beam, Task, search
from penblend.engines.pretrained.steps import Steps, padded
from penblend.engines.pretrained.writing.rows import Causal

_CACHED_NUMBERS, _BATCH_ROWS = 2**28, 96  # of a batch's keys and values
_SHORTEST, _LONGEST, _SPARE_TOKENS = 0.8, 1.6, 8


class Copied(NamedTuple):
    source: str
    leans: Sequence[float]  # the nats to add where each of its words would be copied


class LineSearch:
    def __init__(self, causal: Causal) -> None:
        self._causal, config = causal, causal.model.config
        heads = config.num_attention_heads
        width = (
            config.hidden_size * (getattr(config, "num_key_value_heads", None) or heads) // heads
        )
        self._batch_tokens = _CACHED_NUMBERS // (2 * width * config.num_hidden_layers)

    def found(
        self,
        before: Tokens,
        sources: Sequence[Copied],
        after: Tensor,
        beam: Beam,
        favoured: Tensor | None = None,
    ) -> list[dict[str, float]]:
        """Each source's lines and their nats, best first. `after` is [tokens, width].

        `favoured` [vocabulary] has the nats to add to each token.
        """
        causal, prompts = self._causal, self._causal.prompts
        tasks = [self._task(source, len(before) + len(after)) for source in sources]
        lines: list[dict[str, float]] = [{} for _ in sources]
        for places in self._batches(tasks, beam.width):
            batch = [tasks[place] for place in places]
            tokens, real = padded([task.prompt for task in batch], prompts.end, left=True)
            read = causal.embedded(tokens.tolist())
            own = torch.cat([read, after.to(read).expand(len(batch), -1, -1)], 1)
            real = torch.nn.functional.pad(real, (0, len(after)), value=True)
            steps = _OneLine(causal.started(before, own, real), self._ends, prompts.end, favoured)
            for place, ended in zip(places, search(steps, prompts, batch, beam), strict=True):
                for hypothesis in ended:
                    lines[place].setdefault(prompts.decode(hypothesis.tokens[:-1]), hypothesis.nats)
        return lines

    def _task(self, copied: Copied, taken: int) -> Task:
        parts = self._causal.prompts.encode(copied.source.split())
        tokens, leans = list(chain(*parts)), []
        for part, lean in zip(parts, copied.leans, strict=True):
            leans += ([lean] + [max(lean, 0)] * len(part))[: len(part)]  # half a word is no change
        room = self._causal.positions - taken - len(tokens) - 1
        longest = min(round(_LONGEST * len(tokens)) + _SPARE_TOKENS, room)
        return Task(tokens, Copying(tokens, leans), longest, math.floor(_SHORTEST * len(tokens)))

    def _batches(self, tasks: Sequence[Task], width: int) -> Iterator[list[int]]:
        places = [place for place, task in enumerate(tasks) if task.prompt and task.longest > 0]
        places.sort(key=lambda place: -len(tasks[place].prompt))
        while places:
            first = tasks[places[0]]
            rows = min(self._batch_tokens // (len(first.prompt) + first.longest), _BATCH_ROWS)
            yield places[: (size := max(rows // width, 1))]
            del places[:size]

    @cached_property
    def _ends(self) -> Tensor:
        prompts = self._causal.prompts
        return torch.tensor([prompts.end, *filter(prompts.breaks_line, range(prompts.size))])


class _OneLine:
    """Rows in which every token that breaks the line counts as the end."""

    def __init__(self, steps: Steps, ends: Tensor, end: int, favoured: Tensor | None) -> None:
        self._favoured = None if favoured is None else favoured.to(steps.logits.device)
        self._steps, self._ends, self._end = steps, ends.to(steps.logits.device), end
        self._merge()

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        self._steps.advance(parents, tokens)
        self._merge()

    def _merge(self) -> None:
        self.logits = self._steps.logits
        if self._favoured is not None:
            self.logits[:, : len(self._favoured)] += self._favoured
        ending = self.logits[:, self._ends].logsumexp(1)
        self.logits.index_fill_(1, self._ends, -math.inf)[:, self._end] = ending
