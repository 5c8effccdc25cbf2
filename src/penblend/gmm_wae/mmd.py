"""The maximum mean discrepancy, by which a WAE holds its encodings to their Gaussians."""

import torch
from torch import Tensor

_KERNEL_SCALES = (0.1, 0.2, 0.5, 1, 2, 5, 10)


def mmd_squared(first: Tensor, second: Tensor, groups: Tensor) -> Tensor:
    """Estimate MMD² (eq. 3.4) within each group of rows, and average by the groups' sizes.

    The thesis prints the cross term with 1/N². It needs 2/N², or equal distributions would not
    give 0. Eq. 4.4 sums over the styles, which is the same for its batches of one style. A group
    of one row has no estimate, and adds nothing.
    """
    same = (groups[:, None] == groups).to(first.dtype)
    size = same.sum(1, keepdim=True)
    others = same - torch.eye(len(groups), device=groups.device)
    within = (_kernel(first, first) + _kernel(second, second)) * others / (size - 1).clamp(min=1)
    across = _kernel(first, second) * same / size
    return ((within - 2 * across) * (size > 1)).sum() / len(groups)


def _kernel(a: Tensor, b: Tensor) -> Tensor:
    """Sum the inverse multiquadric C / (C + |a - b|²) over the released code's values of C."""
    squared = (a.square().sum(1)[:, None] + b.square().sum(1) - 2 * a @ b.T).clamp(min=0)
    scales = 4 * a.shape[1] * a.new_tensor(_KERNEL_SCALES)[:, None, None]
    return (scales / (scales + squared)).sum(0)
