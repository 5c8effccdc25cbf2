"""The output layer and its loss in one pass, a block of rows at a time.

Whole logits, their softmax and its gradient are each too large for a CPU's cache, and allocating
them costs more than the multiplication does.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

_BLOCK_ROWS = 192


class _LinearCrossEntropy(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, inputs: Tensor, weight: Tensor, bias: Tensor, target: Tensor
    ) -> Tensor:
        gradients = torch.empty_like(inputs), torch.zeros_like(weight), torch.zeros_like(bias)
        loss = inputs.new_zeros(())
        buffer = inputs.new_empty(_BLOCK_ROWS, len(weight))
        for rows, wanted, row_gradient in zip(
            *(part.split(_BLOCK_ROWS) for part in (inputs, target[:, None], gradients[0])),
            strict=True,
        ):
            errors = torch.addmm(bias, rows, weight.T, out=buffer[: len(rows)])
            torch.softmax(errors, 1, out=errors)
            right = errors.gather(1, wanted)
            loss -= right.clamp(min=torch.finfo(right.dtype).tiny).log().sum()
            errors.scatter_(1, wanted, right - 1)
            torch.mm(errors, weight, out=row_gradient)
            gradients[1].addmm_(errors.T, rows)
            gradients[2].add_(errors.sum(0))
        context.save_for_backward(*gradients)
        return loss

    @staticmethod
    def backward(context: Any, scale: Tensor) -> tuple[Tensor | None, ...]:
        return *(gradient * scale for gradient in context.saved_tensors), None


def linear_cross_entropy(inputs: Tensor, weight: Tensor, bias: Tensor, target: Tensor) -> Tensor:
    """Sum the cross-entropy of `target` [N] under the logits `inputs @ weight.T + bias`."""
    if inputs.device.type != "cpu" or torch.is_autocast_enabled("cpu"):
        return F.cross_entropy(F.linear(inputs, weight, bias), target, reduction="sum")
    return _LinearCrossEntropy.apply(inputs, weight, bias, target)
