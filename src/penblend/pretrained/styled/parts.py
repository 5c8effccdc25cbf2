"""What a student of labelled sentences saves beside its adapters."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from penblend.checks.probe import StyleProbe
from penblend.errors import PenblendError
from penblend.gmm_wae.gaussians import StylePrior
from penblend.pretrained.config import LanguageConfig
from penblend.storage.checked import CheckedFolder
from penblend.storage.names import PREFIX, PROBE, TEXT
from penblend.storage.tensors import assemble, read_tensors

PREFIX_TOKENS = 2
_SPREAD = 16  # of the first means. A short run could not part Gaussians that began together.
_USUAL_SIZE = _SPREAD / 12**0.5


class Prefix(nn.Module):
    """It turns a draw from a style's Gaussian into vectors that a base reads before it writes."""

    size: Tensor  # of a number in the base's embeddings

    def __init__(self, styles: int, latent: int, width: int, size: float = 1) -> None:
        super().__init__()
        self.prior = StylePrior(styles, latent, trainable=True, spread=_SPREAD)
        self.projection = nn.Linear(latent, PREFIX_TOKENS * width)
        self.register_buffer("size", torch.tensor(float(size)))

    def forward(self, latent: Tensor) -> Tensor:
        """Give the vectors [rows, PREFIX_TOKENS, width]."""
        vectors = self.projection(latent / _USUAL_SIZE) * self.size
        return vectors.view(len(latent), PREFIX_TOKENS, -1)


class TextStatistics(nn.Module):
    """It holds the training text's counts and hashes, which steer and filter the samples."""

    tokens: Tensor  # those that occur
    counts: Tensor  # [styles, tokens]
    phrases: Tensor  # hashes of the runs of tokens that recur
    seen: Tensor  # hashes of its sentences, words and characters

    def __init__(self, tensors: Mapping[str, Tensor]) -> None:
        super().__init__()
        for name, tensor in tensors.items():
            self.register_buffer(name, tensor)


class StyledParts(NamedTuple):
    prefix: Prefix
    text: TextStatistics
    probe: StyleProbe | None

    @classmethod
    def read(cls, folder: CheckedFolder, config: LanguageConfig, width: int) -> Self:
        """Read the parts, and check their sizes. `width` is that of the base's embeddings."""
        origin, text = str(folder.config_path), read_tensors(folder, TEXT)
        sizes = len(config.styles), config.settings.latent, width
        prefix = assemble(lambda: Prefix(*sizes), read_tensors(folder, PREFIX), origin)
        if set(text) != set(TextStatistics.__annotations__) or len(text["counts"]) != sizes[0]:
            raise PenblendError(f"The styles in {origin} are not those of the counts beside it.")
        probe = StyleProbe(read_tensors(folder, PROBE)["weights"]) if config.has_probe else None
        return cls(prefix, TextStatistics(text), probe)

    def modules(self) -> dict[str, nn.Module]:
        """Name each part by its file."""
        return {PREFIX: self.prefix, TEXT: self.text} | ({PROBE: self.probe} if self.probe else {})
