"""Tensors as safetensors bytes, which hold no code."""

from collections.abc import Callable, Mapping
from typing import TypeVar

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from penblend.errors import PenblendError
from penblend.storage.checked import CheckedFolder

Module = TypeVar("Module", bound=nn.Module)


def tensor_bytes(tensors: Mapping[str, Tensor]) -> bytes:
    # Cloned, since safetensors refuses tied weights and the views that cuDNN packs.
    return safetensors.torch.save(
        {name: tensor.detach().cpu().contiguous().clone() for name, tensor in tensors.items()}
    )


def read_tensors(folder: CheckedFolder, name: str) -> dict[str, Tensor]:
    try:
        return safetensors.torch.load(folder.read(name))
    except SafetensorError:
        raise PenblendError(f"{folder.folder / name} is not a safetensors file.") from None


def assemble(build: Callable[[], Module], weights: Mapping[str, Tensor], origin: str) -> Module:
    """Build a module that holds no memory, and give it `weights` if their sizes are its own."""
    with torch.device("meta"), _SkipInitialisation():
        module = build()
    expected = {name: (w.shape, w.dtype) for name, w in module.state_dict().items()}
    if expected != {name: (w.shape, w.dtype) for name, w in weights.items()}:
        raise PenblendError(f"The sizes in {origin} are not those of the weights beside it.")
    module.load_state_dict(weights, assign=True)
    return module.eval().requires_grad_(False)


class _SkipInitialisation(torch.overrides.TorchFunctionMode):
    """Drawing normal numbers on the meta device imports torch's compiler, which takes seconds."""

    def __torch_function__(self, func, types, args=(), kwargs=None):  # type: ignore[no-untyped-def]
        if func is nn.init.normal_:
            return kwargs["tensor"]
        return func(*args, **kwargs or {})
