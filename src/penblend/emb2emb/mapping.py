"""A learned mapping over any autoencoder's vectors."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from penblend.corpus.arguments import check_range, text_list
from penblend.corpus.styles.weights import style_index
from penblend.emb2emb.codec import Codec, details_of, encoded
from penblend.emb2emb.config import MappingConfig
from penblend.emb2emb.fgim import refined
from penblend.emb2emb.network import Emb2Emb
from penblend.emb2emb.slotwise import slots_of
from penblend.errors import PenblendError
from penblend.storage.checked import CheckedFolder, with_config
from penblend.storage.folders import exclusive, is_vacant, replace_files
from penblend.storage.names import WEIGHTS
from penblend.storage.tensors import assemble, read_tensors, tensor_bytes
from penblend.text.limits import MAX_STRENGTH

Fgim = Literal["classifier", "full"] | None

_BATCH_ROWS = 256


class Mapping:
    """It is made by `penblend.fit_mapping` or `Mapping.load`, and is bound to its codec."""

    def __init__(self, codec: Codec, config: MappingConfig, network: Emb2Emb) -> None:
        self._codec, self._config, self._network = codec, config, network

    @property
    def styles(self) -> list[str]:
        return list(self._config.styles)

    def rewrite(
        self,
        texts: str | Iterable[str],
        to: str | None = None,
        *,
        strength: float = 1,
        fgim: Fgim = None,
    ) -> list[str]:
        """Encode, map and decode each text, with no checks. `strength` scales the move."""
        check_range("strength", strength, 0, MAX_STRENGTH)
        texts, style = text_list(texts), self._target(to, fgim)
        if not strength:
            return texts
        rewritten = []
        for start in range(0, len(texts), _BATCH_ROWS):
            vectors = encoded(self._codec, texts[start : start + _BATCH_ROWS])
            rewritten += self._codec.decode(self._moved(vectors, style, strength, fgim).numpy())
        return rewritten

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write a new folder. One under a model's `mappings/` serves `rewrite(mapping=NAME)`."""
        _fingerprint(self._codec)
        with exclusive(folder := Path(folder)):
            if not is_vacant(folder):
                raise PenblendError(f"{folder} already exists. Remove it, or choose another name.")
            replace_files(folder, self._files())

    @classmethod
    def load(cls, folder: str | os.PathLike[str], codec: Codec) -> "Mapping":
        """Open a saved mapping, if `codec` is the autoencoder that it was fitted to."""
        checked = CheckedFolder(Path(folder))
        origin = str(checked.config_path)
        config = MappingConfig.parse(checked.config, origin)
        if config.autoencoder != _fingerprint(codec):
            raise PenblendError(f"{folder} was fitted to another autoencoder. Fit it again.")
        return cls(
            codec, config, assemble(lambda: Emb2Emb(config), read_tensors(checked, WEIGHTS), origin)
        )

    def _files(self) -> dict[str, bytes]:
        return with_config(
            self._config.model_dump(), {WEIGHTS: tensor_bytes(self._network.state_dict())}
        )

    def _target(self, to: str | None, fgim: Fgim) -> int:
        config = self._config
        if fgim not in (None, "classifier", "full"):
            raise PenblendError(f"fgim is {fgim!r}; it must be 'classifier' or 'full'.")
        if to is None and not config.paired:
            raise PenblendError(f"Say which style to rewrite to: {', '.join(config.styles)}.")
        style = 1 if to is None else style_index(to, config.styles)
        if config.paired and (style != 1 or fgim):
            raise PenblendError(
                f"A mapping of pairs only rewrites to {config.styles[1]!r}, and without FGIM."
            )
        return style

    @torch.inference_mode(False)
    def _moved(self, vectors: Tensor, style: int, strength: float, fgim: Fgim) -> Tensor:
        network, to = self._network, torch.full((len(vectors),), style)
        movable = slots_of(vectors, self._config.slots) if network.settings.slotwise else vectors
        source = network.scaled(movable.clone())
        with torch.no_grad():
            mapped = torch.lerp(source, network(source, to), strength)
        if fgim:
            mapped = refined(network, mapped, source, to, full=fgim == "full")
        moved = network.unscaled(network.decodable(mapped, source)).flatten(1)
        moved = torch.cat([moved, vectors[:, moved.shape[1] :]], 1)
        return details_of(self._codec).settled(moved) if network.settings.slotwise else moved


def _fingerprint(codec: Codec) -> str:
    if not hasattr(codec, "fingerprint"):
        raise PenblendError(
            "To save or load a mapping, its codec needs a `fingerprint`: a string that changes "
            "whenever the vectors would."
        )
    return codec.fingerprint
