"""A fine-tuned writer, as the rest of penblend sees it."""

import hashlib
from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor

from penblend.engines.judging.judge import Judge, Readers
from penblend.engines.judging.probe import Probe
from penblend.engines.judging.rewriter import JudgedRewriter
from penblend.engines.pretrained import adapters
from penblend.engines.pretrained.engine import check_weights, embedding_width, open_base
from penblend.engines.pretrained.prompts import Prompts
from penblend.engines.pretrained.styled.config import StyledConfig
from penblend.engines.pretrained.styled.drafter import StyledDrafter
from penblend.engines.pretrained.styled.prefix import Prefix
from penblend.engines.pretrained.styled.sampler import StyledSampler
from penblend.engines.pretrained.writing.engine import WritingEngine
from penblend.engines.pretrained.writing.rows import Causal
from penblend.engines.protocols import Request, Sampler
from penblend.errors import PenblendError
from penblend.storage.checked import WEIGHTS, CheckedFolder
from penblend.storage.tensors import assemble, read_tensors, tensor_bytes

_PREFIX, _TEXT = "prefix.safetensors", "text.safetensors"
_PROBE = "probe.safetensors"
_STATISTICS = {"tokens", "counts", "phrases", "seen"}


class StyledEngine(WritingEngine[StyledConfig]):
    sampler: Sampler

    def __init__(
        self,
        config: StyledConfig,
        prompts: Prompts,
        weights: Mapping[str, Tensor],
        prefix: Prefix,
        text: Mapping[str, Tensor],
        probe: Probe | None,
    ) -> None:
        """It can write after `get_ready`. `text` has tokens' counts, and hashes."""
        self.config, self.prompts = config, prompts
        self.weights, self.prefix, self.text = weights, prefix, text
        self.rewrites = self.restyles = probe is not None
        self.judge: Judge | None = None
        if probe and config.ranker:
            self.judge = Judge(Readers(config.settings), probe, config.ranker, config.free)

    @classmethod
    def read(cls, folder: CheckedFolder) -> Self:
        origin = str(folder.config_path)
        config = StyledConfig.parse(folder.config, origin)
        weights, text = read_tensors(folder, WEIGHTS), read_tensors(folder, _TEXT)
        model, prompts = open_base(config.base.name, config.base.revision)
        check_weights(model, config.base, config.settings.rank, weights, folder.config_path)
        sizes = len(config.styles), config.settings.latent, embedding_width(model)
        prefix = assemble(lambda: Prefix(*sizes), read_tensors(folder, _PREFIX), origin)
        if set(text) != _STATISTICS or len(text["counts"]) != len(config.styles):
            raise PenblendError(f"The styles in {origin} are not those of the counts beside it.")
        probe = Probe(read_tensors(folder, _PROBE)["weights"]) if config.ranker else None
        engine = cls(config, prompts, weights, prefix, text, probe)
        engine.get_ready(model)
        return engine

    @torch.no_grad()
    def get_ready(self, bare_base: Any) -> None:
        adapters.merge(bare_base, self.weights)
        causal = Causal(bare_base, self.prompts)
        self.sampler = StyledSampler(self.config, causal, self.prefix, self.text)
        self._drafter = StyledDrafter(causal, self.prefix)

    def release(self) -> None:
        """Frees the base's memory."""
        del self.sampler, self._drafter

    def fits(self, text: str) -> bool:
        return len(self.prompts.encode([text])[0]) <= self.config.settings.longest

    def rewriter(self, request: Request) -> JudgedRewriter:
        if self.judge is None:
            raise PenblendError(
                "This model writes new sentences, and was taught no rewrites. For that, train it "
                "with teaching above 0, or train --recipe fluent on pairs."
            )
        settings = self.config.settings
        return JudgedRewriter(
            self._drafter, self.judge, request, settings.candidates, settings.boldness
        )

    @property
    def summary(self) -> str:
        rank, latent = self.config.settings.rank, self.config.settings.latent
        return f"Adapters of rank {rank}, and a Gaussian of {latent} dimensions for each style"

    @property
    def fingerprint(self) -> str:
        files = b"".join(self.files().values())
        return hashlib.sha256(self.config.base.digest.encode() + files).hexdigest()

    def files(self) -> dict[str, bytes]:
        tensors = {WEIGHTS: self.weights, _PREFIX: self.prefix.state_dict(), _TEXT: self.text}
        tensors |= {_PROBE: {"weights": self.judge.probe.weights}} if self.judge else {}
        return {name: tensor_bytes(named) for name, named in tensors.items()}
