"""An autoencoder on a pretrained model, as the rest of penblend sees it."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import Any, Self

import torch

from penblend.checks.word_ranker import word_judge
from penblend.corpus.styles.controls import Attributes
from penblend.emb2emb.bottleneck.config import BottleneckConfig
from penblend.emb2emb.bottleneck.decoder import Bridge, Decoder
from penblend.emb2emb.bottleneck.vectors import BottleneckVectors
from penblend.errors import PenblendError
from penblend.gmm_wae.gaussians import StylePrior
from penblend.protocols import Candidate, Judge, Proposal, Request, Source, Stage, VectorMove
from penblend.storage.checked import CheckedFolder
from penblend.storage.names import BRIDGE, PRIOR
from penblend.storage.tensors import assemble, read_tensors
from penblend.training.finetuning.saved import FineTuned, fingerprint


class BottleneckEngine:
    sampler, passage_characters = None, 0
    writes = rewrites = restyles = False

    def __init__(
        self, config: BottleneckConfig, fine_tuned: FineTuned, bridge: Bridge, prior: StylePrior
    ) -> None:
        self.config, self.fine_tuned, self._bridge, self._prior = config, fine_tuned, bridge, prior
        self.attributes: Attributes = {}
        self.examples: dict[str, list[str]] = {}
        fine_tuned.modules = {BRIDGE: bridge, PRIOR: prior}

    @classmethod
    def read(cls, folder: CheckedFolder) -> Self:
        origin = str(folder.config_path)
        config = BottleneckConfig.parse(folder.config, origin)
        tuned = FineTuned.read(folder, config.base, config.settings.rank)
        sizes = tuned.width, config.settings.latent
        bridge = assemble(lambda: Bridge(*sizes), read_tensors(folder, BRIDGE), origin)
        shape = len(config.styles), bridge.feed.in_features
        prior = assemble(lambda: StylePrior(*shape, False), read_tensors(folder, PRIOR), origin)
        return cls(config, tuned, bridge, prior)

    @cached_property
    def vectors(self) -> BottleneckVectors:
        tuned, bridge = self.fine_tuned, self._bridge.requires_grad_(False)
        with torch.inference_mode(False), torch.no_grad():  # a mapping may need its gradient
            decoder = Decoder(tuned.merged(), tuned.tokenizer, bridge, True)
        return BottleneckVectors(decoder, self._prior, self.config.settings.longest)

    @property
    def summary(self) -> str:
        dim, longest = self._bridge.feed.in_features, self.config.settings.longest
        return f"Vectors of {dim:,} numbers, for up to {longest} tokens"

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.config.base, self.files())

    def fits(self, text: str) -> bool:
        return len(self.fine_tuned.tokenizer.encode([text])[0]) <= self.config.settings.longest

    def prepare(self, request: Request, texts: Iterable[str]) -> None:
        """Do nothing, since all that it needs was read with its folder."""

    def stages(self, request: Request) -> list[Stage]:
        if request.mapping is None:
            raise PenblendError(
                "This model rewrites only through a mapping. Fit one with `penblend map`, and "
                "name it with --mapping."
            )
        if request.options.guidance or request.target.attributes:
            raise PenblendError("A mapping over this model takes no guidance or controls.")
        return [Stage(partial(_mapped, self.vectors, request.mapping), folded=True)]

    def judge(self, request: Request) -> Judge:
        return word_judge(self.config, request)

    def place(self, device: str, server: str | None, requests: int | None) -> None:
        """It stays on the CPU, and has no chat model."""

    def student(self) -> Self:
        return self

    def files(self) -> dict[str, bytes]:
        return self.fine_tuned.files()

    def record(self, **fields: Any) -> None:
        self.config = self.config.model_copy(update=fields)


def _mapped(
    codec: BottleneckVectors, move: VectorMove, sources: Sequence[Source]
) -> list[Proposal]:
    """Propose one candidate for each source. With nothing to compare, it needs no probability."""
    moved = move(torch.from_numpy(codec.encode([source.text for source in sources])))
    return [Proposal([Candidate(text, 0)]) for text in codec.decode(moved.numpy())]
