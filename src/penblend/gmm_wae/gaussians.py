"""One diagonal Gaussian for each style."""

import torch
from torch import Tensor, nn


class StylePrior(nn.Module):
    """Trainable, as in GMM-WAE; or N(0, I) until each style's Gaussian is fitted afterwards."""

    def __init__(self, styles: int, dim: int, trainable: bool, spread: float = 1) -> None:
        """Both start Uniform(0, 1), and `spread` stretches the means about its middle."""
        super().__init__()
        starts = torch.empty(styles, 2, dim)
        if not starts.is_meta:  # arithmetic there imports torch's compiler, which takes seconds
            stretch = torch.tensor([[spread], [1.0]])
            starts = trainable * (0.5 + stretch * (torch.rand(styles, 2, dim) - 0.5))
        # A parameter a style, so that a one-style batch gives the others no gradient at all,
        # and the optimiser's momentum leaves them still.
        self.gaussians = nn.ParameterList(
            nn.Parameter(start.clone(), requires_grad=trainable) for start in starts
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
