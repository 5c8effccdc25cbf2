"""The one training loop."""

import copy
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from penblend.errors import PenblendError
from penblend.training.soap import Soap
from penblend.training.workers import Workers

_CPU = torch.device("cpu")
_WARMUP_STEPS = 30
_DECAY_SHARE = 0.5
_WEIGHT_DECAY = 0.05
_BETAS = 0.9, 0.98


@contextmanager
def seeded(seed: int, device: torch.device = _CPU) -> Iterator[None]:
    """Seed the CPU's generator and the device's, and afterwards put the caller's state back."""
    others = [] if device.type == "cpu" else [device]
    with torch.random.fork_rng(others, device_type=device.type if others else "cuda"):
        torch.default_generator.manual_seed(seed)
        if others:
            torch.get_device_module(device).manual_seed(seed)
        yield


@contextmanager
def denormals_flushed() -> Iterator[None]:
    """Tiny gradients otherwise slow a CPU several times over."""
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)


def frozen_call(module: nn.Module, inputs: Tensor) -> Tensor:
    """Call an adversary so that the gradient reaches its input and not its weights."""
    weights = {name: weight.detach() for name, weight in module.named_parameters()}
    return torch.func.functional_call(module, weights, inputs)


def part_way(deadline: float, share: float) -> float:
    """Find the monotonic time when this share of what is left will have passed."""
    now = time.monotonic()
    return now + share * (deadline - now)


def check_finite(validation_losses: Mapping[str, float], step: int) -> None:
    if not all(map(math.isfinite, validation_losses.values())):
        raise PenblendError(
            f"Training stopped at step {step}: the validation loss is no longer a finite number. "
            "Try a lower learning_rate."
        )


@dataclass(frozen=True)
class Progress:
    """It is sent after each step. `scores` and `samples` are empty except at a checkpoint."""

    step: int
    fraction: float
    losses: dict[str, float]
    scores: dict[str, float] = field(default_factory=dict)
    samples: dict[str, str] = field(default_factory=dict)


@dataclass
class Budget:
    """A run ends after `steps`, or at the monotonic time `deadline` if that comes first."""

    steps: int
    deadline: float = math.inf
    step: int = 0
    progress: float = 0

    def advance(self, seconds: float) -> None:
        """Count a step that took `seconds`. What is left of the schedule fits the time left."""
        self.step += 1
        left = max(self.deadline - time.monotonic(), 0)
        by_time = self.progress + (1 - self.progress) * seconds / (seconds + left) if left else 1
        self.progress = max(by_time, self.step / self.steps)


@dataclass(frozen=True)
class Optimisation:
    """It says how the weights learn. A part with a pace has no weight decay."""

    learning_rate: float
    paces: Mapping[nn.Module, float] = field(default_factory=dict)  # multiples of the rate
    soap_matrices: frozenset[nn.Parameter] = frozenset()  # the rest learn by AdamW
    cpu_bfloat16: bool = False
    settling: Mapping[nn.Parameter, int] = field(
        default_factory=dict
    )  # the steps that each learns for


class Loop:
    """It minimises the sum of the losses that `objective(batch, progress)` returns by name.

    Step n depends only on the seed, n and the weights, so that a run can resume exactly.
    """

    def __init__(
        self, objective: nn.Module, how: Optimisation, seed: int, workers: Workers | None = None
    ) -> None:
        """Off the CPU a copy is trained, and `fetch` brings its weights back."""
        self.how, self.seed, self.workers = how, seed, workers or Workers()
        self.originals = {name: p for name, p in objective.named_parameters() if p.requires_grad}
        working = objective if self.workers.device.type == "cpu" else copy.deepcopy(objective)
        self.objective = self.workers.joined(working)
        self.trained = {name: working.get_parameter(name) for name in self.originals}
        self._settling = {
            self.trained[name]: steps
            for name, p in self.originals.items()
            if (steps := how.settling.get(p))
        }
        paces = {p: times for part, times in how.paces.items() for p in part.parameters()}

        def groups(by_soap: bool) -> list[dict[str, Any]]:
            alike: dict[tuple[float, float], list[nn.Parameter]] = {}
            for name, p in self.originals.items():
                if (p in how.soap_matrices) == by_soap:
                    decay = _WEIGHT_DECAY if p.ndim > 1 and p not in paces else 0
                    alike.setdefault((paces.get(p, 1), decay), []).append(self.trained[name])
            return [
                {"params": parameters, "pace": times, "weight_decay": decay}
                for (times, decay), parameters in alike.items()
            ]

        self.optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(groups(by_soap=False), betas=_BETAS, fused=True)
        ]
        if how.soap_matrices:
            dtype = torch.bfloat16 if how.cpu_bfloat16 else torch.float32
            self.optimisers.append(Soap(groups(by_soap=True), _BETAS, dtype))
        self._optimiser_of = {
            name: self.optimisers[p in how.soap_matrices] for name, p in self.originals.items()
        }

    def run(self, batch_at: Callable[[int], Any], budget: Budget) -> Iterator[dict[str, float]]:
        """Yield each step's losses. The caller may validate or save between steps.

        The workers take the batches in turn.
        """
        while budget.progress < 1:
            began = time.monotonic()
            turn = budget.step * self.workers.size + self.workers.rank
            losses = self._step(batch_at(turn), turn, budget)
            budget.advance(time.monotonic() - began)
            budget.progress = self.workers.most(budget.progress)
            yield losses

    def _step(self, batch: Any, turn: int, budget: Budget) -> dict[str, float]:
        rate = min((budget.step + 1) / _WARMUP_STEPS, 1, (1 - budget.progress) / _DECAY_SHARE)
        self.objective.train()
        precision = self.workers.precision(self.how.cpu_bfloat16)
        with seeded(self.seed * 1_000_003 + turn, self.workers.device), precision:
            losses = self.objective(_sent(batch, self.workers.device), budget.progress)
        for optimiser in self.optimisers:
            optimiser.zero_grad()
        torch.stack(list(losses.values())).sum().backward()
        for parameter, steps in self._settling.items():
            if budget.step >= steps:
                parameter.grad = None
        together = self.workers.device.type != "mps"  # which has no such kernels
        if not nn.utils.clip_grad_norm_(self.trained.values(), 1, foreach=together).isfinite():
            raise PenblendError(
                f"Training stopped at step {budget.step + 1}: the loss is no longer a finite "
                "number. Try a lower learning_rate."
            )
        for optimiser in self.optimisers:
            for group in optimiser.param_groups:
                group["lr"] = self.how.learning_rate * rate * group["pace"]
            optimiser.step()
        return {name: loss.item() for name, loss in losses.items()}

    def finish(self, batch_at: Callable[[int], Any], budget: Budget) -> None:
        for _ in self.run(batch_at, budget):
            pass

    @torch.no_grad()
    def fetch(self) -> None:
        for name, parameter in self.originals.items():
            parameter.copy_(self.trained[name])

    def state(self) -> dict[str, Tensor]:
        """Give the optimiser's moments and counts, by parameter name."""
        return {
            f"{name}/{key}": value
            for name, parameter in self.trained.items()
            for key, value in self._optimiser_of[name].state.get(parameter, {}).items()
        }

    def restore(self, state: Mapping[str, Tensor]) -> None:
        for path, value in state.items():
            name, key = path.split("/")
            self._optimiser_of[name].state[self.trained[name]][key] = value.to(self.workers.device)


def _sent(batch: Any, device: torch.device) -> Any:
    if device.type == "cpu":
        return batch
    return batch._make(part.to(device) if isinstance(part, Tensor) else part for part in batch)
