"""Starting a model from a pretrained base, and fitting the probe on its states."""

import time
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from penblend.corpus.corpus import Corpus
from penblend.engines.bases import located
from penblend.engines.latent.base.backbone import Backbone, load_backbone
from penblend.engines.latent.base.network import PretrainedNetwork
from penblend.engines.latent.base.vocabulary import renumbered
from penblend.engines.latent.config import BaseConfig
from penblend.engines.latent.training.examples import Examples
from penblend.errors import PenblendError
from penblend.tokens.sequences import sorted_batches
from penblend.tokens.tokenizer import Tokenizer

_CALIBRATION_TOKENS = 800
_PROBE_TOKENS, _PROBE_ROUNDS = 150_000, 24
_PROBE_DECAY = 0.01


@dataclass(frozen=True)
class Base:
    backbone: Backbone
    config: BaseConfig
    tokenizer: Tokenizer
    ids: list[int]  # the base's id for each token

    @classmethod
    def fetch(cls, name: str, corpus: Corpus, vocabulary: int) -> Self:
        name, revision = located(name)
        backbone = load_backbone(name, revision)
        if not backbone.runs_rightly():
            raise PenblendError(
                f"The default network cannot run on a base of {name}'s family. Use --recipe "
                "fluent with it, or another base, such as facebook/bart-base."
            )
        tokenizer, ids, used = renumbered(backbone.definition, corpus.sample(), vocabulary - 2)
        config = BaseConfig(
            name=name,
            revision=revision,
            digest=backbone.digest,
            width=backbone.width,
            layers=backbone.layers,
            learned=min(used + 2, tokenizer.size),  # with the end mark, and one for all the rest
        )
        return cls(backbone, config, tokenizer, [backbone.end, *ids])

    def start(self, network: PretrainedNetwork, examples: Examples) -> None:
        sample = examples.tokens(np.concatenate(examples.spread(_CALIBRATION_TOKENS)))
        network.begin(self.backbone, torch.tensor(self.ids), sample)


def fit_probe(network: PretrainedNetwork, examples: Examples, deadline: float) -> None:
    """Logistic regression on the frozen base's summaries of as many sentences as time allows."""
    probe = network.probe
    if len(examples.groups) > 1 and not examples.paired:
        summaries, styles = _summaries(network, examples, deadline)
        optimiser = torch.optim.LBFGS(
            probe.parameters(), max_iter=60, line_search_fn="strong_wolfe"
        )
        balance = 1 / styles.bincount(minlength=len(examples.groups)).clamp(min=1)

        def loss() -> Tensor:
            optimiser.zero_grad()
            value = F.cross_entropy(probe(summaries), styles, balance)
            (value := value + _PROBE_DECAY * probe.weight.square().sum()).backward()
            return value

        optimiser.step(loss)


@torch.no_grad()
def _summaries(
    network: PretrainedNetwork, examples: Examples, deadline: float
) -> tuple[Tensor, Tensor]:
    groups, summaries, styles = examples.spread(_PROBE_TOKENS), [], []
    for turn in range(_PROBE_ROUNDS):
        rows = np.concatenate([group[turn::_PROBE_ROUNDS] for group in groups])
        for places, tokens in sorted_batches([examples.rows[row] for row in rows], 32):
            summaries.append(network.summary(tokens))
            styles.append(torch.from_numpy(examples.styles[rows[places]]))
        if time.monotonic() > deadline:
            break
    return torch.cat(summaries), torch.cat(styles)
