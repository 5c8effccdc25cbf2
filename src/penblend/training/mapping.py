"""Fitting a mapping on a frozen autoencoder's stored vectors."""

import copy
import math
import time
from collections.abc import Callable, Iterable
from collections.abc import Mapping as Dictionary
from typing import Any

from torch import Tensor, nn

from penblend.codec import Codec, Fingerprinted
from penblend.config import MappingConfig, MappingSettings, Run
from penblend.data.corpus import Corpus
from penblend.data.holdout import hold_out
from penblend.data.reading import Data, read_corpus
from penblend.errors import PenblendError
from penblend.models.mapping import Mapping
from penblend.nn.emb2emb import Emb2Emb
from penblend.nn.mappings import MeanOffset
from penblend.training.classifier import Classification
from penblend.training.loop import Budget, Loop, Progress, denormals_flushed, part_way, seeded
from penblend.training.mapping_validation import validation_score
from penblend.training.stored_vectors import StoredVectors, encodable

_DEFAULT_MINUTES = 5
_EPOCHS, _FEWEST_STEPS = 10, 300
_CLASSIFIER_STEPS, _CLASSIFIER_RATE, _CLASSIFIER_SHARE = 400, 2e-3, 0.25
_DISCRIMINATOR_PACE = 0.1
_RAMP_SHARE = 0.2  # of the run, over which the style's weight rises
_VALIDATIONS = 5


class MappingObjective(nn.Module):
    def __init__(self, network: Emb2Emb, paired: bool) -> None:
        super().__init__()
        self.network, self.paired = network, paired

    def forward(self, batch: tuple[Tensor, Tensor, Tensor], progress: float) -> dict[str, Tensor]:
        """The batch is as `StoredVectors.moves` gives it."""
        (source, anchor, to), network = batch, self.network
        network.classifier.eval()
        weight = (
            0 if self.paired else network.settings.style_weight * min(progress / _RAMP_SHARE, 1)
        )
        mapped = network.map(source, to)
        losses = {
            name: rows.mean() for name, rows in network.losses(mapped, anchor, to, weight).items()
        }
        if network.settings.adversarial:
            losses["discriminator"] = network.discriminator_loss(anchor, mapped)
        return losses


def fit_mapping(
    codec: Codec,
    data: Data,
    styles: Iterable[Any] | None = None,
    *,
    kind: str = "offsetnet",
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    settings: Dictionary[str, Any] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Mapping:
    """Learn to rewrite in the vectors of anything with `dim`, `encode` and `decode`.

    The data is given as for `train`: pairs are matched, and labelled sentences are moved between
    their styles. The call ends within `minutes`, 5 by default.
    """
    return fit_mapping_since(
        time.monotonic(),
        codec,
        read_corpus(data, styles),
        {**(settings or {}), "kind": kind},
        Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument"),
        on_progress or (lambda progress: None),
    )


def fit_mapping_since(
    started: float,
    codec: Codec,
    corpus: Corpus,
    overrides: Dictionary[str, Any],
    run: Run,
    report: Callable[[Progress], None],
) -> Mapping:
    if not isinstance(codec, Codec):
        raise PenblendError("A codec needs `dim`, `encode` and `decode`.")
    usual = {"adversarial": 0.032} if corpus.paired else {}
    settings = MappingSettings.parse({**usual, **overrides}, "Bad setting")
    corpus = encodable(corpus, codec)
    corpus.check_trainable()
    if len(corpus.styles) < 2:
        raise PenblendError("A mapping needs pairs, or sentences of two or more styles.")
    deadline = run.deadline(started, _DEFAULT_MINUTES)
    config = MappingConfig(
        settings=settings,
        styles=tuple(corpus.styles),
        paired=corpus.paired,
        dim=codec.dim,
        autoencoder=codec.fingerprint if isinstance(codec, Fingerprinted) else "",
    )
    train, validation = hold_out(corpus)
    with seeded(run.seed), denormals_flushed():
        vectors, network = StoredVectors(train, codec, run.seed), Emb2Emb(config)
        network.calibrate(vectors.scale, vectors.vectors)
        network.discriminator.requires_grad_(settings.adversarial > 0)
        mapping = Mapping(codec, config, network)
        if not corpus.paired:
            budget = Budget(_CLASSIFIER_STEPS, part_way(deadline, _CLASSIFIER_SHARE))
            Loop(Classification(network.classifier), _CLASSIFIER_RATE, run.seed).finish(
                vectors.labelled, budget
            )
        network.classifier.requires_grad_(False)
        if isinstance(network.map, MeanOffset):
            network.map.means.copy_(vectors.means())
        else:
            steps = run.steps or max(_EPOCHS * vectors.steps_an_epoch, _FEWEST_STEPS)
            _optimise(mapping, vectors, validation, Budget(steps, deadline - 2), run.seed, report)
    network.eval().requires_grad_(False)
    return mapping


def _optimise(
    mapping: Mapping,
    vectors: StoredVectors,
    validation: Corpus,
    budget: Budget,
    seed: int,
    report: Callable[[Progress], None],
) -> None:
    """Leaves the network at its best validation score; of equals, the latest."""
    network, deadline = mapping._network, budget.deadline
    objective = MappingObjective(network, validation.paired)
    loop = Loop(
        objective,
        network.settings.learning_rate,
        seed,
        {network.discriminator: _DISCRIMINATOR_PACE},
    )
    best, weights, checked = -math.inf, network.state_dict(), 0
    for losses in loop.run(vectors.moves, budget):
        scores = {}
        if (due := int(budget.progress * _VALIDATIONS)) > checked:
            checked, began = due, time.monotonic()
            network.eval()
            scores["validation"] = score = validation_score(mapping, validation)
            if score >= best:
                best, weights = score, copy.deepcopy(network.state_dict())
            budget.deadline = deadline - 2 * (time.monotonic() - began)
        report(Progress(budget.step, budget.progress, losses, scores))
    network.load_state_dict(weights)
