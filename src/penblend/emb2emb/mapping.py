"""A learned mapping over any autoencoder's vectors."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from penblend.corpus.arguments import check_range, text_list
from penblend.corpus.styles.weights import style_index
from penblend.emb2emb.codec import Codec, Fingerprinted, Settling
from penblend.emb2emb.config import MappingConfig
from penblend.emb2emb.emb2emb import Emb2Emb
from penblend.emb2emb.fgim import fgim as refine
from penblend.errors import PenblendError
from penblend.storage.checked import CheckedFolder, with_config
from penblend.storage.folders import exclusive, is_vacant, replace_files
from penblend.storage.names import WEIGHTS
from penblend.storage.tensors import assemble, read_tensors, tensor_bytes
from penblend.text.limits import MAX_STRENGTH

Fgim = Literal["classifier", "full"] | None

_BATCH_ROWS = 256


class Mapping:
    """Made by `penblend.fit_mapping` or `Mapping.load`, and bound to the codec that it serves."""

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
        """Decode(Map(Encode(text))), with no checks. `strength` scales the move."""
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
        """A folder under a model's `mappings/` is found by `rewrite(mapping=NAME)`."""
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
            mapped = _refined(network, mapped, source, to, fgim)
        moved = network.unscaled(network.decodable(mapped, source)).flatten(1)
        moved = torch.cat([moved, vectors[:, moved.shape[1] :]], 1)
        if network.settings.slotwise and isinstance(self._codec, Settling):
            return self._codec._settled(moved)
        return moved


def _refined(network: Emb2Emb, mapped: Tensor, source: Tensor, to: Tensor, fgim: Fgim) -> Tensor:
    settings = network.settings

    def loss(z: Tensor, rows: Tensor) -> Tensor:
        if fgim == "classifier":
            return network.style_loss(z, to[rows])
        parts = network.losses(z, z, source[rows], to[rows], settings.style_weight)
        return torch.stack(list(parts.values())).sum(0)

    @torch.no_grad()
    def confidence(z: Tensor, rows: Tensor) -> Tensor:
        return (-network.style_loss(z, to[rows])).exp()

    return refine(mapped, loss, confidence, 1 - settings.fgim_threshold, network.spread)


def slots_of(vectors: Tensor, shape: tuple[int, int]) -> Tensor:
    """[B, S, width], without the slots past the last one that any row fills."""
    slots = vectors[:, : shape[0] * shape[1]].unflatten(1, shape)
    return slots[:, : int((slots.any(2).any(0) * torch.arange(shape[0])).max()) + 1]


def encoded(codec: Codec, texts: list[str]) -> Tensor:
    vectors = torch.from_numpy(np.array(codec.encode(texts), dtype=np.float32))
    if vectors.shape != (len(texts), codec.dim) or not vectors.isfinite().all():
        raise PenblendError(
            f"The codec's encode must give finite numbers of shape ({len(texts)}, {codec.dim}); "
            f"it gave shape {tuple(vectors.shape)}."
        )
    return vectors


def _fingerprint(codec: Codec) -> str:
    if not isinstance(codec, Fingerprinted):
        raise PenblendError(
            "To save or load a mapping, its codec needs a `fingerprint`: a string that changes "
            "whenever the vectors would."
        )
    return codec.fingerprint
