"""Moving a model between 16 and 32 bits, without ever holding all of a large one in 32."""

import timeit
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

# How much faster than bfloat16, in which most models are stored, each must be to be worth a copy
_HANDICAPS = {torch.bfloat16: 1, torch.float16: 1.5, torch.float32: 2}


def faster_than_bfloat16() -> list[torch.dtype]:
    """List the types in which this CPU is much faster, best first. Many only emulate bfloat16."""
    ranked = sorted(_HANDICAPS, key=lambda dtype: _HANDICAPS[dtype] * _product_seconds(dtype))
    return ranked[: ranked.index(torch.bfloat16)]


def half_on(device: str) -> torch.dtype:
    """Choose a GPU's type of 16 bits."""
    is_old_gpu = device == "cuda" and not torch.cuda.is_bf16_supported(False)
    return torch.float16 if is_old_gpu else torch.bfloat16


@contextmanager
def widened_in_turn(model: Any) -> Iterator[None]:
    """Have a model of 16 bits compute in float32, with each matrix widened only while it runs."""
    stored = {
        layer: layer.weight.data
        for layer in model.modules()
        if type(layer) is nn.Linear and layer.weight.dtype != torch.float32
    }
    _widen(model, but=[layer.weight for layer in stored])
    # Fresh memory for each call would take far longer than the copy. Callers differ in their mode.
    room = cache(torch.inference_mode(False)(torch.empty))

    def widen(layer: nn.Linear, inputs: tuple[Tensor, ...]) -> Tensor:
        layer.weight.data = room(stored[layer].shape).copy_(stored[layer])
        return inputs[0].float()

    def restore(layer: nn.Linear, *_: Any) -> None:
        layer.weight.data = stored[layer]

    with ExitStack() as hooks:
        for layer in stored:
            hooks.enter_context(layer.register_forward_pre_hook(widen))
            hooks.enter_context(layer.register_forward_hook(restore))
        hooks.enter_context(model.get_input_embeddings().register_forward_hook(_in_float32))
        yield


def widen_for_good(model: Any) -> None:
    """Have a model compute in float32. Embeddings are only looked up, so they stay as stored."""
    _widen(model, but=[])
    if (head := model.get_output_embeddings()) is not None:
        head.float()
    model.get_input_embeddings().register_forward_hook(_in_float32)


def narrow(model: nn.Module) -> None:
    """Put the weights in bfloat16. Buffers keep their type, as rotary angles must."""
    for weight in model.parameters():
        weight.data = weight.data.bfloat16()


def _product_seconds(dtype: torch.dtype) -> float:
    rows, weight = torch.ones(8, 2048, dtype=dtype), torch.ones(2048, 2048, dtype=dtype)
    return min(timeit.repeat(lambda: nn.functional.linear(rows, weight), number=1, repeat=4))


def _widen(model: Any, but: list[Tensor]) -> None:
    left = {*but, model.get_input_embeddings().weight}
    for tensor in *model.parameters(), *model.buffers():
        if tensor.is_floating_point() and tensor not in left:
            tensor.data = tensor.data.float()


def _in_float32(layer: nn.Module, inputs: Any, output: Tensor) -> Tensor:
    return output.float()
