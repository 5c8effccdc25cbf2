"""Calling an adversary so that the gradient reaches its input and not its weights."""

import torch
from torch import Tensor, nn


def frozen_call(module: nn.Module, inputs: Tensor) -> Tensor:
    weights = {name: weight.detach() for name, weight in module.named_parameters()}
    return torch.func.functional_call(module, weights, inputs)
