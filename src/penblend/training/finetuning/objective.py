"""The loss of fine-tuning: cross-entropy, among the tokens that have any chance."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.inference.int8 import has_int8, quantise
from penblend.inference.runtime import trial
from penblend.inference.tokenizer import BaseTokenizer

NO_LABEL = -100  # at a place that has no loss


class TokenBatch(NamedTuple):
    inputs: Tensor  # [B, S]; for a causal model, the answer too
    attention_mask: Tensor  # [B, S]
    answers: Tensor | None  # [B, T], a decoder's inputs
    labels: Tensor  # [B, T], or [B, S] for a causal model
    repeated: bool  # whether the model has been through all the data already


class Objective(nn.Module):
    hard_negatives = 8  # the likeliest tokens at each label's place

    def __init__(self, model: Any, tokenizer: BaseTokenizer, on_cpu: bool) -> None:
        """`model` has its adapters."""
        super().__init__()
        self.model = model.eval()
        self.rough_head = model.get_output_embeddings()  # finds those, with no gradient
        # Some families scale or cap their logits, and need the whole of their output layer.
        with torch.no_grad():
            logits = trial(model, tokenizer).logits
            with self._before_output() as states:
                trial(model, tokenizer)
            self.is_plain = self.rough_head(states[0]).allclose(logits, atol=1e-3)
        if on_cpu and has_int8():  # faster than bfloat16, even where the CPU has that
            with self._before_output():
                quantise(model, lambda: trial(model, tokenizer), differentiable=True)
            holder = nn.Sequential(self.rough_head)
            quantise(holder, lambda: holder(states[0]))
            self.rough_head = holder[0]

    def forward(self, batch: TokenBatch, progress: float) -> dict[str, Tensor]:
        self.model.train(self.training and batch.repeated)  # until then, dropout only slows it
        logits, tokens = self.logits(batch)
        labels = torch.searchsorted(tokens, batch.labels[batch.labels != NO_LABEL])
        return {"tokens": F.cross_entropy(logits, labels)}

    def logits(self, batch: TokenBatch) -> tuple[Tensor, Tensor]:
        """Give the logits [labels, n] of n tokens, and those tokens in rising order."""
        labelled, head = batch.labels != NO_LABEL, self.model.get_output_embeddings()
        if not self.is_plain:
            logits = self._run(batch).logits[labelled].float()
            return logits, torch.arange(logits.shape[1], device=logits.device)
        with self._before_output() as taken:
            self._run(batch)
        states = taken[0][labelled].float()
        with torch.no_grad():
            likeliest = self.rough_head(states).topk(self.hard_negatives, sorted=False).indices
        tokens = torch.cat(
            [likeliest.flatten(), batch.inputs.flatten(), batch.labels[labelled]]
        ).unique()
        bias = None if head.bias is None else head.bias[tokens]
        return F.linear(states, head.weight[tokens], bias).float(), tokens

    def _run(self, batch: TokenBatch) -> Any:
        answers = {} if batch.answers is None else {"decoder_input_ids": batch.answers}
        return self.model(
            input_ids=batch.inputs, attention_mask=batch.attention_mask, use_cache=False, **answers
        )

    @contextmanager
    def _before_output(self) -> Iterator[list[Tensor]]:
        """Take the output layer's input, and spare that layer its work."""
        states: list[Tensor] = []

        def take(layer: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor]:
            states.append(inputs[0])
            return (inputs[0][:, :0],)

        with self.model.get_output_embeddings().register_forward_pre_hook(take):
            yield states
