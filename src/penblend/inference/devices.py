"""Choosing where a model runs. It leaves the CPU only for a device that passes a trial."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Literal, get_args

import torch
from torch import Tensor, nn

from penblend.errors import PenblendError
from penblend.inference.memory import available_memory, gigabytes
from penblend.storage.hub import cause_of

Device = Literal["auto", "cpu", "cuda", "mps"]

_SMALLEST_GPU = 4e9  # bytes, in which the default bases train
_BATCH_BYTES = 1.5e9  # of keys, values and activations, beside a model's weights
_MOST_ERROR = 0.25  # of a trial's result; 16 bits are well within it, and a fault is not

_log = logging.getLogger("penblend")


def chosen_device(name: str) -> str:
    """Check a device's name, and turn "auto" into a GPU that works or else the CPU."""
    if name not in get_args(Device):
        raise PenblendError(f"device is {name!r}; choose from: {', '.join(get_args(Device))}.")
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    if name != "auto":
        if not present[name]:
            raise PenblendError(f"This torch finds no {name} device. Use cpu or auto.")
        return name
    if torch.distributed.is_available() and torch.distributed.is_torchelastic_launched():
        return "cuda" if present["cuda"] else "cpu"  # all must choose alike, and none can share MPS
    return next((gpu for gpu in ("cuda", "mps") if present[gpu] and _works(gpu)), "cpu")


def moved(
    model: nn.Module,
    device: str,
    dtype: torch.dtype,
    trial: Callable[[], Tensor],
    expected: Tensor,
    spare_bytes: float = _BATCH_BYTES,
) -> bool:
    """Move a model if it fits there and `trial` still gives what is expected, and say if it did.

    Only weights take the `dtype`. Buffers keep theirs, as rotary angles must.
    """
    originals = {tensor: tensor.data for tensor in (*model.parameters(), *model.buffers())}
    try:
        needed = spare_bytes + sum(w.numel() for w in model.parameters()) * dtype.itemsize
        if needed > (room := _room_on(device)):
            raise MemoryError(f"{gigabytes(needed)} is needed, and {gigabytes(room)} is available.")
        for tensor in originals:
            is_weight = isinstance(tensor, nn.Parameter)
            tensor.data = tensor.data.to(device, dtype if is_weight else tensor.dtype)
        error = (trial().float().cpu() - expected).norm() / expected.norm()
        if not error < _MOST_ERROR:
            raise ArithmeticError("a trial there disagrees with the CPU's float32.")
    except Exception as failure:  # drivers and backends share no class
        _log.info("Not using %s in %s: %s", device, dtype, cause_of(failure))
        for tensor, data in originals.items():
            tensor.data = data
        return False
    return True


def _room_on(device: str) -> int:
    if device == "cuda":
        return torch.cuda.mem_get_info()[0]
    if device == "mps":
        return torch.mps.recommended_max_memory() - torch.mps.driver_allocated_memory()
    return available_memory()


@cache
@torch.inference_mode(False)
@torch.enable_grad()
def _works(device: str) -> bool:
    """Say whether a device is large enough, and finds a transformer's gradient as the CPU does."""
    with torch.random.fork_rng([]):
        model = nn.Sequential(nn.Embedding(8, 32), nn.TransformerEncoderLayer(32, 2, 64, 0))

    def gradient() -> Tensor:
        embeddings = model.get_parameter("0.weight")
        states = model(torch.arange(8, device=embeddings.device))
        return torch.autograd.grad(states[:, 0].sum(), embeddings)[0]

    return moved(model, device, torch.float32, gradient, gradient(), _SMALLEST_GPU)
