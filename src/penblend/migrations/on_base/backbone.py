"""A frozen pretrained model from Hugging Face."""

from collections.abc import Callable
from contextlib import nullcontext
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from penblend.inference import loading
from penblend.inference.downloads import Pinned

Adjust = Callable[[int, Tensor], Tensor]  # (a decoder block's number, its output) -> a new output


# A variable of the calling thread, since threads and models share one backbone.
_ADJUST: ContextVar[Adjust | None] = ContextVar("adjust", default=None)


def _adjusted(number: int, block: nn.Module, inputs: Any, output: Any) -> Any:
    if (adjust := _ADJUST.get()) is None:
        return output
    if isinstance(output, tuple):
        return adjust(number, output[0]), *output[1:]
    return adjust(number, output)


class Memory(NamedTuple):
    """A decoder attends to this."""

    states: Tensor  # [B, S, width]
    real: Tensor  # [B, S]


class Backbone:
    """It is not a module, so that no state dict reaches it. It takes the base's ids."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, config = model.eval().requires_grad_(False), model.config
        self.end: int = tokenizer.eos_token_id
        framed = tokenizer("").input_ids
        self.marks = [
            i for i in tokenizer.all_special_ids if i != tokenizer.unk_token_id or i == self.end
        ]
        if config.is_encoder_decoder:
            self._encoder, self._decoder = model.get_encoder(), model.get_decoder()
            self._opening = framed[:-1]
            self.start = [config.decoder_start_token_id, *self._opening]
        else:
            self._encoder, self._decoder = None, model.base_model
            self.start = [self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id]
        blocks = max((m for m in self._decoder.modules() if isinstance(m, nn.ModuleList)), key=len)
        for number, block in enumerate(blocks):
            block.register_forward_hook(partial(_adjusted, number))
        self.width = self.embeddings.shape[1]
        self.output_scale = self.width**-0.5 if getattr(config, "scale_decoder_outputs", 0) else 1
        self.digest = loading.digest(model)
        self.dtype = torch.bfloat16 if loading.suits_bfloat16(self.width) else torch.float32
        for layer in model.base_model.modules():
            weight = getattr(layer, "weight", None)
            is_matrix = isinstance(weight, Tensor) and weight.ndim == 2
            if is_matrix and not isinstance(layer, nn.Embedding):
                layer.to(torch.float32 if weight is self.output_embeddings else self.dtype)
        # A base that has a mask token was pretrained to write its input out with the gaps filled.
        self.gap: int | None = tokenizer.mask_token_id if config.is_encoder_decoder else None
        # To write from nothing, a decoder attends to what its encoder makes of a blank.
        blank = self.end if self.gap is None else self.gap
        self._blank = self.read(torch.tensor([[blank, self.end]]), torch.tensor([1]))[:, :1]

    @property
    def embeddings(self) -> Tensor:
        return self.model.get_input_embeddings().weight

    @property
    def output_embeddings(self) -> Tensor:
        return self.model.get_output_embeddings().weight

    @torch.no_grad()
    def read(self, ids: Tensor, lengths: Tensor) -> Tensor:
        """Give a state [B, S, width] for each token and the end; a causal one is from before it."""
        if self._encoder is None:
            return self.decode(ids[:, :-1])[0]
        return self.memory(ids, lengths).states[:, len(self._opening) :]

    @torch.no_grad()
    def memory(self, ids: Tensor, lengths: Tensor) -> Memory:
        ids, last = _after(self._opening, ids), lengths + len(self._opening)
        real = torch.arange(ids.shape[1], device=ids.device) <= last[:, None]
        with self._precision(ids):
            states = self._encoder(input_ids=ids, attention_mask=real).last_hidden_state
        return Memory(states.float(), real)

    def decode(
        self,
        ids: Tensor,
        adjust: Adjust | None = None,
        memory: Memory | None = None,
        cache: Any = None,
        caching: bool = False,
    ) -> tuple[Tensor, Any]:
        """Give the state after each id, with no `cache` also the one before, and a new cache."""
        inputs: dict[str, Any] = {"input_ids": _after(self.start if cache is None else [], ids)}
        if memory is not None:
            inputs["encoder_hidden_states"], inputs["encoder_attention_mask"] = memory
        elif self._encoder is not None:
            inputs["encoder_hidden_states"] = self._blank.to(ids.device).expand(len(ids), -1, -1)
        token = _ADJUST.set(adjust)
        try:
            with self._precision(ids):
                output = self._decoder(**inputs, cache=cache, use_cache=caching)
        finally:
            _ADJUST.reset(token)
        return output.last_hidden_state[:, -ids.shape[1] - (cache is None) :].float(), output.cache

    def _precision(self, ids: Tensor) -> Any:
        if self.dtype == torch.float32:
            return nullcontext()
        return torch.autocast(ids.device.type, self.dtype)


def _after(opening: list[int], ids: Tensor) -> Tensor:
    return torch.cat([ids.new_tensor(opening).expand(len(ids), -1), ids], 1)


@lru_cache(maxsize=1)
def load_backbone(name: str, revision: str) -> Backbone:
    with torch.inference_mode(False):
        return Backbone(*loading.load_base(Pinned(name, revision)))
