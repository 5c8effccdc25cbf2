"""Moving a model between 16 and 32 bits, without ever holding all of a large one in 32."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn


@contextmanager
def widened_in_turn(model: Any) -> Iterator[None]:
    """Have a model of 16 bits compute in float32, with each matrix widened only while it runs."""
    narrow = {
        layer: layer.weight.data
        for layer in model.modules()
        if type(layer) is nn.Linear and layer.weight.dtype != torch.float32
    }
    _widen(model, but=[layer.weight for layer in narrow])
    # Fresh memory for each call would take far longer than the copy. Callers differ in their mode.
    room = cache(torch.inference_mode(False)(torch.empty))

    def widen(layer: nn.Linear, inputs: tuple[Tensor, ...]) -> Tensor:
        layer.weight.data = room(narrow[layer].shape).copy_(narrow[layer])
        return inputs[0].float()

    def restore(layer: nn.Linear, *_: Any) -> None:
        layer.weight.data = narrow[layer]

    hooks = [layer.register_forward_pre_hook(widen) for layer in narrow]
    hooks += [layer.register_forward_hook(restore) for layer in narrow]
    hooks.append(model.get_input_embeddings().register_forward_hook(_in_float32))
    yield
    for hook in hooks:
        hook.remove()


def widen_for_good(model: Any) -> None:
    """Have a model compute in float32. Embeddings are only looked up, so they stay as stored."""
    _widen(model, but=[])
    if (head := model.get_output_embeddings()) is not None:
        head.float()
    model.get_input_embeddings().register_forward_hook(_in_float32)


def narrow_on(model: nn.Module, device: str) -> None:
    """Put the weights on a device in 16 bits. Buffers keep their type, as rotary angles must."""
    is_old_gpu = device == "cuda" and not torch.cuda.is_bf16_supported(False)
    for weight in model.parameters():
        weight.data = weight.data.to(device, torch.float16 if is_old_gpu else torch.bfloat16)
    model.to(device)


def _widen(model: Any, but: list[Tensor]) -> None:
    left = {*but, model.get_input_embeddings().weight}
    for tensor in *model.parameters(), *model.buffers():
        if tensor.is_floating_point() and tensor not in left:
            tensor.data = tensor.data.float()


def _in_float32(layer: nn.Module, inputs: Any, output: Tensor) -> Tensor:
    return output.float()
