"""From a user's data to a trained model."""

import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from penblend.config import Run
from penblend.data.corpus import Corpus
from penblend.data.reading import Data, read_corpus
from penblend.errors import PenblendError, PenblendWarning
from penblend.models.coder import Coder
from penblend.models.model import Model
from penblend.nn.pretrained import PretrainedNetwork
from penblend.storage.folders import check_output, exclusive
from penblend.training.autoencoder import AutoencoderTraining
from penblend.training.base import Base, fit_probe
from penblend.training.checkpoints import find_checkpoint
from penblend.training.classifier import NGRAM_COURSE, fit_classifier
from penblend.training.design import Design, chosen_design
from penblend.training.loop import Progress, denormals_flushed, part_way, seeded
from penblend.training.preparation import Prepared, prepare, untrained_coder
from penblend.training.team import Device, Team, chosen_device

_DEFAULT_MINUTES = 10
_CLASSIFIER_SHARE, _PROBE_SHARE = 0.15, 0.1  # of the time left, at most
_ENOUGH_A_STYLE = 5000


def train(
    data: Data,
    styles: Iterable[Any] | None = None,
    *,
    recipe: str | None = None,
    base: str | os.PathLike[str] | None = None,
    init: Model | str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    output: str | os.PathLike[str] | None = None,
    resume: bool = False,
    device: Device = "auto",
    on_progress: Callable[[Progress], None] | None = None,
) -> Model:
    """Train on a path, on texts with their `styles`, or on (source, target) pairs.

    The call ends within `minutes`, 10 by default; `steps` alone gives a repeatable run.
    With `output`, checkpoints are saved there, and `resume` goes on from the last one.
    `base` is a pretrained model's hub id or folder.
    `init` is a model whose vocabulary, network and settings are the starting point.
    """
    return train_since(
        time.monotonic(),
        read_corpus(data, styles),
        chosen_design(recipe, settings or {}, init, base),
        Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument"),
        None if output is None else Path(output),
        resume,
        device,
        on_progress or (lambda progress: None),
    )


def train_since(
    started: float,
    corpus: Corpus,
    design: Design,
    run: Run,
    output: Path | None,
    resume: bool,
    device: Device,
    report: Callable[[Progress], None],
) -> Model:
    """`train`, with its minutes counted from the monotonic time `started`."""
    if resume and output is None:
        raise PenblendError("To resume, give the interrupted run's folder as `output`.")
    team = Team.on(chosen_device(device))
    with exclusive(output) if output and team.rank == 0 else nullcontext(), denormals_flushed():
        if output:
            check_output(output, resume)
        corpus.check_trainable()
        settings, init = design.settings, design.init
        origins = {"data": corpus.digest(), "init": init.fingerprint if init else ""}
        run = run.model_copy(update={**origins, "processes": team.size})
        saved = find_checkpoint(output, design, run) if output and resume else None
        if saved and (run := saved.coder.config.run).progress >= 1:
            return Model(saved.coder, saved.metrics)
        deadline = run.deadline(started, _DEFAULT_MINUTES)
        if saved:
            coder, data = saved.coder, prepare(corpus, saved.coder.tokenizer, settings)
        else:
            coder, data = _begun(corpus, design, run, deadline)
        training = AutoencoderTraining(coder, data, output, deadline, team)
        if saved:
            training.restore(saved.state, saved.metrics)
        training.run(report)
    for fault in coder.config.warnings:
        warnings.warn(fault, PenblendWarning, stacklevel=3)
    return Model(coder, training.metrics)


def _begun(corpus: Corpus, design: Design, run: Run, deadline: float) -> tuple[Coder, Prepared]:
    """A new model with its classifiers fitted, and its data."""
    settings = design.settings
    if design.recipe == "default" and not (design.base or design.init):
        _warn_if_small(corpus)
    base = None if design.base is None else Base.fetch(design.base, corpus, settings.vocabulary)
    given = base.tokenizer if base else design.init._coder.tokenizer if design.init else None
    data = prepare(corpus, given, settings)
    with seeded(run.seed):
        coder = untrained_coder(
            corpus, data, design.recipe, settings, run, base.config if base else None
        )
    model = coder.autoencoder
    design.warm_start(model)
    soon = part_way(deadline, _CLASSIFIER_SHARE)
    fit_classifier(model.classifier, data.train, NGRAM_COURSE, run.seed, soon)
    if base and isinstance(network := model.network(), PretrainedNetwork):
        base.start(network, data.train)
        fit_probe(network, data.train, part_way(deadline, _PROBE_SHARE))
    return coder, data


def _warn_if_small(corpus: Corpus) -> None:
    if (usual := len(corpus) // len(corpus.styles)) < _ENOUGH_A_STYLE:
        warnings.warn(
            f"About {usual:,} sentences a style is little for a model trained from scratch, which "
            f"wants {_ENOUGH_A_STYLE:,}. For more fluent text, add --base facebook/bart-base "
            "to rewrite, or --base distilbert/distilgpt2 to write.",
            PenblendWarning,
            stacklevel=5,
        )
