"""Frozen layers that multiply in 8 bits, which is several times as fast on an x86 CPU."""

import math
import threading
import warnings
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from penblend.inference.phases import phase

TRIAL_TEXT = "On 3 May, Anna said that the old bridge wasn't safe, and we left."

_WIDE = 256  # below this, rounding the inputs takes longer than is saved
_MOST_ERROR = 0.2  # of a layer's output
_ZERO = 128
_BLOCK = 64  # inputs that are mixed together
_ROWS_AT_ONCE = 4096  # of a weight, so that rounding a vocabulary's takes little memory
_WARNING_FILTERS = threading.Lock()  # which all threads share

# It multiplies rows of numbers from -127 to 127 by a rounded weight.
_Kernel = Callable[[Tensor], Tensor]


class RoundedWeight(NamedTuple):
    whole: Tensor  # [outputs, inputs], in 8 bits
    scales: Tensor  # [outputs]


def has_int8() -> bool:
    """Say whether this CPU and this torch can multiply in 8 bits."""
    return _kernel_maker() is not None


def largest_weight() -> int:
    """Bound a weight. Without VNNI, products are added in pairs in 16 bits, and must fit."""
    return 127 if torch.cpu.get_capabilities().get("avx512_vnni") else 63


def _kernel_maker() -> Callable[[RoundedWeight], _Kernel] | None:
    """Choose among torch's private operations. Without VNNI, oneDNN is slow on a few rows."""
    cpu = torch.cpu.get_capabilities()
    if not cpu.get("avx2"):
        return None
    has_fbgemm = torch.backends.quantized.engine == "x86" and hasattr(
        torch.ops.quantized, "linear_with_input_q_dq_qweight_dq_output_fp32"
    )
    if has_fbgemm and not cpu.get("avx512_vnni"):
        return _fbgemm
    return _onednn if hasattr(torch.ops.onednn, "qlinear_pointwise") else None


def _fbgemm(weight: RoundedWeight) -> _Kernel:
    whole, scales = weight
    zeros = torch.zeros(len(scales), dtype=torch.long)
    with _WARNING_FILTERS, warnings.catch_warnings(action="ignore"):  # of this tensor's retirement
        view = torch._make_per_channel_quantized_tensor(whole[:, :0], scales, zeros, 0)
    # A copy would take as long again to read, and leave the memory in fragments.
    view.set_(whole.untyped_storage(), whole.storage_offset(), whole.shape, whole.stride())
    packed = torch.ops.quantized.linear_prepack(view, None)
    multiply = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return lambda rows: multiply(rows, 1.0, _ZERO, packed)


def _onednn(weight: RoundedWeight) -> _Kernel:
    whole, scales = weight
    packed = torch.ops.onednn.qlinear_prepack(whole, [256, whole.shape[1]])
    zeros = torch.zeros(len(scales), dtype=torch.long)
    # Taking the zero point off as a bias is faster than telling oneDNN of it.
    sums = torch.cat([rows.sum(1, dtype=torch.int32) for rows in whole.split(_ROWS_AT_ONCE)])
    operands = packed, scales, zeros, -_ZERO * sums * scales

    def multiply(rows: Tensor) -> Tensor:
        unsigned = rows.add_(_ZERO + 0.5).to(torch.uint8)
        return torch.ops.onednn.qlinear_pointwise(
            unsigned, 1.0, 0, *operands, 1.0, 0, torch.float32, "none", [], ""
        )

    return multiply


def matrix_of(layer: nn.Module) -> Tensor | None:
    """Return a linear layer's weight [outputs, inputs]. GPT-2's `Conv1D` is one, transposed."""
    if type(layer) is nn.Linear:
        return layer.weight
    return layer.get_parameter("weight").T if type(layer).__name__ == "Conv1D" else None


@cache
@torch.inference_mode(False)
def _hadamard(size: int) -> Tensor:
    if size == 1:
        return torch.ones(1, 1)
    return torch.kron(torch.tensor([[1.0, 1], [1, -1]]) / 2**0.5, _hadamard(size // 2))


def _evened(rows: Tensor) -> Tensor:
    """Rotate rows so that each huge number is spread over its block. No product changes.

    A language model has a few such inputs, beside which 8 bits would round the rest away. This
    follows QuaRot (Ashkboos et al. 2024).
    """
    size = math.gcd(rows.shape[1], _BLOCK)
    return (rows.reshape(-1, size) @ _hadamard(size)).view(rows.shape)


def rounded(weight: Tensor) -> RoundedWeight:
    """Rotate a weight, and round it with a scale for each row."""
    result = RoundedWeight(torch.empty(weight.shape, dtype=torch.int8), torch.empty(len(weight)))
    for rows, whole, scales in zip(
        *(t.split(_ROWS_AT_ONCE) for t in (weight, *result)), strict=True
    ):
        rows = _evened(rows.float())
        scales[:] = torch.maximum(rows.amax(1), -rows.amin(1)).clamp(min=1e-12) / largest_weight()
        whole[:] = rows.div_(scales[:, None]).round_()
    return result


class _Matrix:
    """A rounded weight, which rounds its inputs too, with a scale for each row of them."""

    def __init__(self, weight: RoundedWeight) -> None:
        make_kernel = _kernel_maker()
        assert make_kernel
        self._kernel = make_kernel(weight)

    def times(self, inputs: Tensor, bias: Tensor | None = None) -> Tensor:
        rows = _evened(inputs.reshape(-1, inputs.shape[-1]))
        scales = rows.abs().amax(1, keepdim=True).clamp_(min=1e-20).div_(127)
        product = self._kernel(rows.div_(scales))
        if bias is None:
            product.mul_(scales)
        else:
            torch.addcmul(bias, product, scales, out=product)
        return product.view(*inputs.shape[:-1], -1)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: "Int8Linear") -> Tensor:
        context.transposed = layer.transposed
        return layer.matrix.times(inputs, layer.bias).detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.transposed.times(gradient), None


class Int8Linear(nn.Module):
    """A frozen linear layer. With the `transposed` weight too, it passes a gradient back."""

    def __init__(
        self, weight: RoundedWeight, bias: Tensor | None, transposed: RoundedWeight | None = None
    ) -> None:
        super().__init__()
        self.matrix = _Matrix(weight)
        self.bias = None if bias is None else bias.detach().float().clone()
        self.transposed = _Matrix(transposed) if transposed else None
        self.weight = torch.empty(0)  # some models ask its type

    def forward(self, inputs: Tensor) -> Tensor:
        if self.transposed and inputs.requires_grad:
            return _Product.apply(inputs, self)
        return self.matrix.times(inputs, self.bias)


def quantise(model: nn.Module, trial: Callable[[], object], differentiable: bool = False) -> None:
    """Replace each wide, frozen layer that `trial` calls, if it stays accurate there."""
    accurate: dict[str, Int8Linear] = {}
    round_layers(model, trial, lambda name, _, fast: accurate.update({name: fast}), differentiable)
    for name, layer in accurate.items():
        model.set_submodule(name, layer)
    if accurate:  # any tensor that is left in the model's file would keep all of it in memory
        with torch.inference_mode(False):
            for tensor in *model.parameters(), *model.buffers():
                tensor.data = tensor.data.clone()


@torch.no_grad()
def round_layers(
    model: nn.Module,
    trial: Callable[[], object],
    keep: Callable[[str, RoundedWeight, Int8Linear], None],
    differentiable: bool = False,
    title: str = "a model",
) -> None:
    """Give `keep` the name, the rounded weight and the 8-bit form of each layer that suits 8 bits.

    A few layers of some models have inputs so uneven that 8 bits would wipe out most of each.
    """

    def compare(name: str, layer: Any, inputs: Any, exact: Tensor) -> None:
        if exact.numel() and (weight := matrix_of(layer)) is not None:
            in_8_bits = rounded(weight)
            fast = Int8Linear(in_8_bits, layer.bias, rounded(weight.T) if differentiable else None)
            errors = (fast(inputs[0]) - exact).norm(dim=-1) / exact.norm(dim=-1)
            if errors.mean() < _MOST_ERROR:
                keep(name, in_8_bits, fast)
            advance(1)

    with ExitStack() as stack:
        layers = wide_layers(model)
        advance = stack.enter_context(phase(f"Rounding {title}", "layers", len(layers)))
        for name, layer in layers.items():
            # Going first, this sees the weight before another hook narrows or releases it.
            stack.enter_context(layer.register_forward_hook(partial(compare, name), prepend=True))
        trial()


def wide_layers(model: nn.Module) -> dict[str, Any]:
    """Find the frozen linear layers that are wide enough to gain by 8 bits."""
    return {
        name: layer
        for name, layer in model.named_modules()
        if (weight := matrix_of(layer)) is not None
        and min(weight.shape) >= _WIDE
        and not weight.requires_grad
    }
