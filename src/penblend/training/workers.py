"""The processes that train one model together, and the device that each of them uses."""

import atexit
import gc
from datetime import timedelta
from typing import Any

import torch
from torch import nn

from penblend.errors import PenblendError
from penblend.training.launching import is_launched, local_processes


def check_processes(count: int, device: str) -> None:
    """Refuse more processes on one machine than it has GPUs. They may share the CPU."""
    if device == "cuda" and count > (gpus := torch.cuda.device_count()):
        raise PenblendError(
            f"{count} processes need a GPU each, and there {'is' if gpus == 1 else 'are'} {gpus}. "
            "Ask for fewer, or add --device cpu."
        )
    if device == "mps" and count > 1:
        raise PenblendError("Processes cannot share an Apple GPU. Ask for one, or --device cpu.")


class Workers:
    """A single process, which has the interface of several."""

    rank, size = 0, 1

    def __init__(self, device: str = "cpu") -> None:
        self.device = torch.device(device)

    @staticmethod
    def on(device: str) -> "Workers":
        """Join the processes that were launched together, if there are any."""
        check_processes(local_processes(), device)
        return LaunchedWorkers(device) if is_launched() else Workers(device)

    def joined(self, module: nn.Module) -> nn.Module:
        """Put a module on the device, with the leader's weights and the workers' mean gradient."""
        return module.to(self.device)

    def most(self, number: float) -> float:
        """Find the largest number that any worker gives."""
        return number

    def precision(self, cpu_bfloat16: bool) -> Any:
        """Return the context in which a step computes, in bfloat16 where that is faster."""
        if self.device.type == "cpu":
            return torch.autocast("cpu", torch.bfloat16, enabled=cpu_bfloat16)
        half = self.device.type == "cuda" and torch.cuda.is_bf16_supported(False)
        return torch.autocast("cuda" if half else "cpu", torch.bfloat16, enabled=half)


class LaunchedWorkers(Workers):
    """The processes that torchrun started, joined through accelerate."""

    def __init__(self, device: str) -> None:
        # Imported once the group exists, this would keep it for ever as a default argument.
        import torch.distributed.nn
        from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs

        # A step leaves out the Gaussians of absent styles, and a base's adapters at first.
        sharing = DistributedDataParallelKwargs(
            find_unused_parameters=True, broadcast_buffers=False
        )
        # The others wait while the first one asks a teacher.
        patience = InitProcessGroupKwargs(
            backend="gloo" if device == "cpu" else "nccl", timeout=timedelta(days=1)
        )
        self._accelerator = accelerator = Accelerator(
            cpu=device == "cpu", kwargs_handlers=[sharing, patience]
        )
        atexit.register(_leave_group)
        self.rank, self.size = accelerator.process_index, accelerator.num_processes
        self.device = torch.device("cpu") if device == "cpu" else accelerator.device

    def joined(self, module: nn.Module) -> nn.Module:
        return self._accelerator.prepare(module)

    def most(self, number: float) -> float:
        exact = torch.tensor([number], dtype=torch.double, device=self.device)
        return self._accelerator.gather(exact).max().item()


def _leave_group() -> None:
    """End the group's threads first: one that frees a tensor as Python shuts down aborts it."""
    gc.collect()  # a discarded model holds the group through a cycle
    if torch.distributed.is_initialized():
        torch.distributed.destroy_process_group()
