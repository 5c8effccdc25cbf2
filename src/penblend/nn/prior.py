"""One diagonal Gaussian for each style."""

import torch
from torch import Tensor, nn


class StylePrior(nn.Module):
    """Trainable, as in GMM-WAE; or N(0, I) until each style's Gaussian is fitted afterwards."""

    def __init__(self, styles: int, dim: int, trainable: bool, spread: float = 1) -> None:
        """Means start Uniform(0, spread), and log deviations Uniform(0, 1)."""
        super().__init__()
        scale = torch.tensor([[spread], [1.0]]) * trainable
        # A parameter a style, so that a one-style batch gives the others no gradient at all,
        # and the optimiser's momentum leaves them still.
        self.gaussians = nn.ParameterList(
            nn.Parameter(torch.rand(2, dim) * scale, requires_grad=trainable) for _ in range(styles)
        )

    def of(self, styles: Tensor) -> tuple[Tensor, Tensor]:
        """The mean and log deviation [B, dim] of each row's style."""
        present, place = styles.unique(return_inverse=True)
        return _halves(torch.stack([self.gaussians[style] for style in present.tolist()])[place])

    def every(self) -> tuple[Tensor, Tensor]:
        """The means and log deviations [styles, dim]."""
        return _halves(torch.stack(list(self.gaussians)))

    def log_density(self, latent: Tensor) -> Tensor:
        """[B, styles], up to a constant."""
        mean, log_std = self.every()
        return -(0.5 * ((latent[:, None] - mean) / log_std.exp()).square() + log_std).sum(-1)

    def blend(self, weights: Tensor, noise: Tensor) -> Tensor:
        """Sum of w_k (m_k + sigma_k eps_k), for noise [B, styles, dim] or shared [B, 1, dim]."""
        mean, log_std = self.every()
        return (weights[..., None] * (mean + log_std.exp() * noise)).sum(1)


def _halves(gaussians: Tensor) -> tuple[Tensor, Tensor]:
    return gaussians[:, 0], gaussians[:, 1]
