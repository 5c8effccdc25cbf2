"""The latent engine, as the rest of penblend sees it."""

import hashlib
from collections.abc import Callable, Iterable
from typing import Any, Self

import numpy as np
import torch

from penblend.checks.word_ranker import word_judge
from penblend.corpus.styles.controls import Attributes
from penblend.errors import PenblendError
from penblend.protocols import Judge, Request, Stage
from penblend.storage.checked import CheckedFolder
from penblend.storage.names import TOKENIZER, WEIGHTS
from penblend.storage.tensors import assemble, read_tensors, tensor_bytes
from penblend.tiny.config import LatentConfig
from penblend.tiny.networks.autoencoder import Autoencoder
from penblend.tiny.parts import LatentParts
from penblend.tiny.rewriting.proposer import LatentProposer
from penblend.tiny.sampler import LatentSampler
from penblend.tiny.vectors import LatentVectors
from penblend.training.tokens.seen import Seen
from penblend.training.tokens.tokenizer import Tokenizer

_SEEN = "seen"


class LatentEngine:
    passage_characters = 0
    writes, rewrites, restyles = True, True, False
    sampler_kind, proposer_kind = LatentSampler, LatentProposer

    def __init__(self, parts: LatentParts) -> None:
        self.parts = parts
        self.sampler, self.vectors = self.sampler_kind(parts), LatentVectors(parts)
        self.attributes: Attributes = {}
        self.examples: dict[str, list[str]] = {}

    @classmethod
    def read(cls, folder: CheckedFolder) -> Self:
        config = LatentConfig.parse(folder.config, str(folder.config_path))
        autoencoder, seen = read_weights(folder, lambda: Autoencoder(config))
        return cls(LatentParts(config, read_tokenizer(folder, config), autoencoder, seen))

    @property
    def config(self) -> LatentConfig:
        return self.parts.config

    @property
    def summary(self) -> str:
        return f"Vectors of {self.vectors.dim:,} numbers, for up to {self.config.max_tokens} tokens"

    @property
    def fingerprint(self) -> str:
        weights = tensor_bytes(self.parts.autoencoder.state_dict())
        return hashlib.sha256(self.parts.tokenizer.definition.encode() + weights).hexdigest()

    def fits(self, text: str) -> bool:
        return self.parts.fits(text)

    def prepare(self, request: Request, texts: Iterable[str]) -> None:
        """Do nothing, since all that it needs was read with its folder."""

    def stages(self, request: Request) -> list[Stage]:
        return [Stage(self.proposer_kind(self.parts, request), folded=True)]

    def judge(self, request: Request) -> Judge:
        return word_judge(self.config, request)

    def place(self, device: str, server: str | None, requests: int | None) -> None:
        """It stays on the CPU, and has no chat model."""

    def student(self) -> Self:
        return self

    def files(self) -> dict[str, bytes]:
        seen = torch.from_numpy(self.parts.seen.hashes.astype(np.int32))
        return {
            WEIGHTS: tensor_bytes({**self.parts.autoencoder.state_dict(), _SEEN: seen}),
            TOKENIZER: self.parts.tokenizer.definition.encode(),
        }

    def record(self, **fields: Any) -> None:
        self.parts.config = self.config.model_copy(update=fields)


def read_weights(
    folder: CheckedFolder, build: Callable[[], Autoencoder]
) -> tuple[Autoencoder, Seen]:
    weights = read_tensors(folder, WEIGHTS)
    seen = weights.pop(_SEEN, torch.empty(0)).numpy().astype(np.uint32)
    return assemble(build, weights, str(folder.config_path)), Seen(seen)


def read_tokenizer(
    folder: CheckedFolder, config: LatentConfig, kind: type[Tokenizer] = Tokenizer
) -> Tokenizer:
    tokenizer = kind(folder.read(TOKENIZER).decode())
    if tokenizer.size != config.vocabulary:
        raise PenblendError(f"{folder.folder / TOKENIZER} is not this model's vocabulary.")
    return tokenizer
