"""What a student of labelled sentences saves beside its adapters."""

from collections.abc import Mapping
from typing import NamedTuple, Self

from torch import Tensor, nn

from penblend.checks.probe import StyleProbe
from penblend.errors import PenblendError
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.styled.prefix import Prefix
from penblend.storage.checked import CheckedFolder
from penblend.storage.names import PREFIX, PROBE, TEXT
from penblend.storage.tensors import assemble, read_tensors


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
