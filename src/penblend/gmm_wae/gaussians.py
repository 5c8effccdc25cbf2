"""The prior: a mixture of diagonal Gaussians, one for each style (eq. 4.1).

The thesis means three things by a mixture of styles, and all three are here:

- A blend with shared noise is z = Σ w_k (m_k + σ_k ε). Its released code does this, and so do we.
- A blend of independent draws is z = Σ w_k h_k (eq. 4.2), whose variance is smaller than a style's.
- In a mix (eq. 4.1) each sentence has one style, which the thesis draws with probability w_k. We
  give exact shares, so that 70% of 20 is always 14: see `apportion` in corpus/styles/weights.py.
"""

import torch
from torch import Tensor, nn


class StylePrior(nn.Module):
    """It is trainable, as in GMM-WAE, or else N(0, I) until a baseline fits it afterwards."""

    def __init__(self, styles: int, dim: int, trainable: bool, spread: float = 1) -> None:
        """Start from Uniform(0, 1), as the released code does, with the means `spread` wider."""
        super().__init__()
        starts = torch.empty(styles, 2, dim)
        if not starts.is_meta:  # arithmetic there imports torch's compiler, which takes seconds
            stretch = torch.tensor([[spread], [1.0]])
            starts = trainable * (0.5 + stretch * (torch.rand(styles, 2, dim) - 0.5))
        # A parameter a style, so that a one-style batch gives the others no gradient at all
        # (§4.2), and the optimiser's momentum leaves them still.
        self.gaussians = nn.ParameterList(
            nn.Parameter(start.clone(), requires_grad=trainable) for start in starts
        )

    def of(self, styles: Tensor) -> tuple[Tensor, ...]:
        """Give the mean and log deviation [B, dim] of each row's style."""
        present, place = styles.unique(return_inverse=True)
        return torch.stack([self.gaussians[style] for style in present.tolist()])[place].unbind(1)

    def every(self) -> tuple[Tensor, ...]:
        """Give the means and log deviations [styles, dim]."""
        return torch.stack(list(self.gaussians)).unbind(1)

    def sample(self, styles: Tensor, noise: Tensor) -> Tensor:
        """Give m_k + σ_k ε for each row's style, so that a gradient reaches its Gaussian."""
        mean, log_std = self.of(styles)
        return mean + log_std.exp() * noise

    def log_density(self, latent: Tensor) -> Tensor:
        """Give each row's log density under each Gaussian [B, styles], up to a constant."""
        mean, log_std = self.every()
        return -(0.5 * ((latent[:, None] - mean) / log_std.exp()).square() + log_std).sum(-1)

    def blend(self, weights: Tensor, noise: Tensor) -> Tensor:
        """Sum w_k (m_k + σ_k ε_k), for noise [B, styles, dim] or shared [B, 1, dim]."""
        mean, log_std = self.every()
        return (weights[..., None] * (mean + log_std.exp() * noise)).sum(1)

    def draw(self, weights: Tensor, independent: bool, generator: torch.Generator | None) -> Tensor:
        """Draw a blend for each row of `weights` [B, styles]: by eq. 4.2 if `independent`."""
        (count, styles), dim = weights.shape, self.gaussians[0].shape[1]
        noise = torch.randn(count, styles if independent else 1, dim, generator=generator)
        return self.blend(weights, noise)
