"""What fine-tuning adds to a base: a low-rank adapter beside each of its linear layers."""

import warnings
from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from penblend.inference.int8 import matrix_of

_SCALE = 2
_DOWN, _UP = "down", "up"


def add_adapters(model: Any, rank: int) -> list[nn.Module]:
    """Add the adapters, and return each one's second half, which starts at zero."""
    import peft

    config = peft.LoraConfig(r=rank, lora_alpha=_SCALE * rank, target_modules=[*_layers(model)])
    with warnings.catch_warnings(action="ignore"):  # it remarks on each transposed layer
        peft.inject_adapter_in_model(config, model)
    return [layer.lora_B for layer in model.modules() if hasattr(layer, "lora_B")]


def adapter_weights(model: nn.Module) -> dict[str, nn.Parameter]:
    """Gather the weights under the names that they are saved by, which are not peft's."""
    return {
        f"{name}.{half}": layer.get_parameter(f"{path}.default.weight")
        for name, layer in model.named_modules()
        if hasattr(layer, "lora_B")
        for half, path in ((_DOWN, "lora_A"), (_UP, "lora_B"))
    }


def belong_to(model: Any, weights: Mapping[str, Tensor], rank: int) -> bool:
    """Say whether these are adapters of this rank for every layer of this base."""
    expected = {
        f"{name}.{half}": (shape, matrix.dtype)
        for name, matrix in _layers(model).items()
        for half, shape in ((_DOWN, (rank, matrix.shape[1])), (_UP, (len(matrix), rank)))
    }
    return expected == {name: (weight.shape, weight.dtype) for name, weight in weights.items()}


@torch.no_grad()
def merge(model: Any, weights: Mapping[str, Tensor]) -> None:
    """Add the adapters into a bare base, which is then as fast as it was."""
    for name, matrix in _layers(model).items():
        matrix.addmm_(weights[f"{name}.{_UP}"], weights[f"{name}.{_DOWN}"], alpha=_SCALE)


def _layers(model: Any) -> dict[str, Tensor]:
    """Find the linear layers. Mamba reads two weights directly, which would skip an adapter."""
    skipped = {model.get_output_embeddings()}
    for mixer in (module for module in model.modules() if hasattr(module, "A_log")):
        skipped |= {getattr(mixer, name, None) for name in ("dt_proj", "out_proj")}
    return {
        name: matrix
        for name, layer in model.named_modules()
        if (matrix := matrix_of(layer)) is not None and layer not in skipped
    }
