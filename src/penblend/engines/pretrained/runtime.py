"""A base with its adapters merged in, on the fastest device and numbers that there are."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from penblend.engines.pretrained.int8 import has_int8, quantise
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.pretrained.search import Beam, Hypothesis, Task, search
from penblend.engines.pretrained.steps import started
from penblend.optimisation.workers import chosen_device

_BATCH_ROWS = 96  # on a CPU, larger tensors fall out of its caches
_CACHED_NUMBERS = 2**26  # of a batch's prompts, as keys and values


def trial(model: Any, prompts: Prompts) -> Any:
    """One pass over a fixed sentence, to see how a model behaves."""
    (tokens,) = prompts.encode(
        ["On 3 May, Anna said that the old bridge wasn't safe, and we left."]
    )
    rows = {"input_ids": prompts.prompt("", tokens) + tokens * prompts.causal}
    if not prompts.causal:
        rows["decoder_input_ids"] = prompts.decoder_opening + tokens
    return model(**{name: torch.tensor([row]) for name, row in rows.items()}, use_cache=False)


def make_fast(model: Any, prompts: Prompts) -> None:
    if (device := chosen_device("auto")) != "cpu":
        half = device == "cuda" and torch.cuda.is_bf16_supported(False)
        model.to(device, torch.bfloat16 if half else torch.float32)
    elif has_int8():
        quantise(model, lambda: trial(model, prompts))


class Runtime:
    def __init__(self, model: Any, prompts: Prompts) -> None:
        self._model, self.prompts = model, prompts
        width = model.get_input_embeddings().weight.shape[1]
        layers = model.config.get_text_config(decoder=True).num_hidden_layers
        self._batch_tokens = _CACHED_NUMBERS // (2 * width * layers)
        make_fast(model, prompts)

    def run(self, tasks: Sequence[Task], beam: Beam) -> list[list[Hypothesis]]:
        found: dict[int, list[Hypothesis]] = {}
        for places in self._batches(tasks, beam.width):
            batch = [tasks[place] for place in places]
            steps = started(self._model, self.prompts, [task.prompt for task in batch])
            found.update(zip(places, search(steps, self.prompts, batch, beam), strict=True))
        return [found[place] for place in range(len(tasks))]

    def _batches(self, tasks: Sequence[Task], width: int) -> Iterator[list[int]]:
        places = sorted(range(len(tasks)), key=lambda place: -len(tasks[place].prompt))
        while places:
            rows = min(self._batch_tokens // len(tasks[places[0]].prompt), _BATCH_ROWS)
            size = max(rows // width, 1)
            yield places[:size]
            del places[:size]
