"""The loss of fine-tuning: cross-entropy, among the tokens that the data uses."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from penblend.engines import bases
from penblend.engines.pretrained.int8 import has_int8, quantise
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.pretrained.runtime import trial
from penblend.engines.pretrained.training.examples import NO_LABEL, Batch


class Objective(nn.Module):
    common: Tensor

    def __init__(self, model: Any, prompts: Prompts, common: Tensor, on_cpu: bool) -> None:
        """`model` has its adapters. `common` are tokens that every batch's answers compete with."""
        super().__init__()
        self.model, self.in_bfloat16 = model.eval(), False
        self.register_buffer("common", common, persistent=False)
        # Some families scale or cap their logits, and need the whole of their own output layer.
        with torch.no_grad():
            logits = trial(model, prompts).logits
            with self._before_output() as states:
                trial(model, prompts)
            self.is_plain = model.get_output_embeddings()(states[0]).allclose(logits, atol=1e-3)
        if on_cpu and bases.suits_bfloat16(states[0].shape[-1]):
            self.in_bfloat16 = True
            for layer in model.modules():
                if hasattr(layer, "base_layer"):
                    layer.base_layer.bfloat16()
        elif on_cpu and has_int8():
            with self._before_output():
                quantise(model, lambda: trial(model, prompts), differentiable=True)

    def forward(self, batch: Batch, progress: float) -> dict[str, Tensor]:
        self.model.train(self.training and batch.repeated)  # until then, dropout only slows it
        logits, tokens = self.logits(batch)
        labels = torch.searchsorted(tokens, batch.labels[batch.labels != NO_LABEL])
        return {"tokens": F.cross_entropy(logits, labels)}

    def logits(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """[labels, n] for n tokens, and those tokens in rising order."""
        labelled, head = batch.labels != NO_LABEL, self.model.get_output_embeddings()
        tokens = torch.cat([self.common, batch.inputs.flatten(), batch.labels[labelled]]).unique()
        if not self.is_plain:
            return self._run(batch).logits[labelled][:, tokens].float(), tokens
        with self._before_output() as states:
            self._run(batch)
        bias = None if head.bias is None else head.bias[tokens]
        return F.linear(states[0][labelled].float(), head.weight[tokens], bias).float(), tokens

    def _run(self, batch: Batch) -> Any:
        answers = {} if batch.answers is None else {"decoder_input_ids": batch.answers}
        with torch.autocast("cpu", torch.bfloat16, enabled=self.in_bfloat16):
            return self.model(
                input_ids=batch.inputs, attention_mask=batch.real, use_cache=False, **answers
            )

    @contextmanager
    def _before_output(self) -> Iterator[list[Tensor]]:
        """Takes the output layer's input, and spares that layer its work."""
        states: list[Tensor] = []

        def take(layer: nn.Module, inputs: tuple[Tensor, ...]) -> tuple[Tensor]:
            states.append(inputs[0])
            return (inputs[0][:, :0],)

        with self.model.get_output_embeddings().register_forward_pre_hook(take):
            yield states
