"""The latent engine, as the rest of penblend sees it."""

import hashlib
from typing import Any, Self

from penblend.checks.ranker import Ranker, word_ranker
from penblend.corpus.styles.controls import Attributes
from penblend.protocols import Request, Stage
from penblend.storage.checked import CheckedFolder
from penblend.storage.tensors import tensor_bytes
from penblend.tiny.config import LatentConfig
from penblend.tiny.files import part_files, read_parts
from penblend.tiny.parts import LatentParts
from penblend.tiny.rewriting.proposer import LatentProposer
from penblend.tiny.sampler import LatentSampler
from penblend.tiny.vectors import LatentVectors


class LatentEngine:
    passage_characters = 0
    writes, rewrites, restyles = True, True, False

    def __init__(self, parts: LatentParts) -> None:
        self.parts, self.sampler, self.vectors = parts, LatentSampler(parts), LatentVectors(parts)
        self.attributes: Attributes = {}

    @classmethod
    def read(cls, folder: CheckedFolder) -> Self:
        return cls(read_parts(folder))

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

    def stages(self, request: Request) -> list[Stage]:
        return [Stage(LatentProposer(self.parts, request), folded=True)]

    def ranker(self, request: Request) -> Ranker | None:
        return word_ranker(self.config, request)

    def place(self, device: str, server: str | None, requests: int | None) -> None:
        """It stays on the CPU, and has no chat model."""

    def student(self) -> Self:
        return self

    def files(self) -> dict[str, bytes]:
        return part_files(self.parts)

    def record(self, **fields: Any) -> None:
        self.parts.config = self.config.model_copy(update=fields)
