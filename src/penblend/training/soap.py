"""One-sided SOAP (Vyas et al. 2024): AdamW along the principal axes of a matrix's inputs.

An LSTM's inputs are strongly correlated, so AdamW spends most of each step on a few directions.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_NEW_AXES_EVERY, _EARLY_AXES = 30, (3, 8)  # steps
_SPREAD_RATE = 0.1


class Soap(torch.optim.Optimizer):
    def __init__(
        self, groups: Iterable[dict[str, Any]], betas: tuple[float, float], dtype: torch.dtype
    ) -> None:
        """Each weight is [outputs, inputs]. Products are taken in `dtype`."""
        super().__init__(groups, {})
        self.betas, self.dtype = betas, dtype

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None:
                    direction = self._direction(weight.grad, self.state[weight])
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(direction, alpha=group["lr"])

    def _direction(self, gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
        if not state:
            axes = torch.eye(gradient.shape[1], device=gradient.device)
            state |= {"step": torch.zeros(()), "axes": axes, "spread": torch.zeros_like(axes)}
            state |= {"mean": torch.zeros_like(gradient), "square": torch.zeros_like(gradient)}
        step, (first, second) = int(state["step"].add_(1)), self.betas
        gradient = gradient.to(self.dtype)
        if step % 2:
            state["spread"].lerp_(self._product(gradient.T, gradient), _SPREAD_RATE)
        if step % _NEW_AXES_EVERY == 1 or step in _EARLY_AXES:
            # Axes come in order of their spread, so `square` still roughly fits them.
            axes = _principal_axes(state["spread"])
            state["mean"], state["axes"] = state["mean"] @ (state["axes"].T @ axes), axes
        turned = self._product(gradient, state["axes"])
        state["mean"].lerp_(turned, 1 - first)
        state["square"].mul_(second).addcmul_(turned, turned, value=1 - second)
        size = state["square"].sqrt().add_(1e-9).mul_((1 - first**step) / (1 - second**step) ** 0.5)
        return self._product(state["mean"] / size, state["axes"].T)

    def _product(self, left: Tensor, right: Tensor) -> Tensor:
        return (left.to(self.dtype) @ right.to(self.dtype)).float()


def _principal_axes(spread: Tensor) -> Tensor:
    """Give the axes as columns. Apple's GPUs lack the kernel, and a low rank needs the ridge."""
    scaled = spread.cpu() / spread.max().clamp(min=1e-30).cpu()
    _, axes = torch.linalg.eigh(scaled + 1e-6 * torch.eye(len(scaled)))
    return axes.contiguous().to(spread.device)
