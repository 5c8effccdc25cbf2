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
from penblend.models.model import Model
from penblend.storage.folders import check_output, exclusive
from penblend.training.autoencoder import AutoencoderTraining
from penblend.training.checkpoints import find_checkpoint
from penblend.training.classifier import NGRAM_COURSE, fit_classifier
from penblend.training.design import Design, chosen_design
from penblend.training.loop import Progress, denormals_flushed, part_way, seeded
from penblend.training.preparation import prepare, untrained_coder

_DEFAULT_MINUTES = 10
_CLASSIFIER_SHARE = 0.15  # of the time left, at most


def train(
    data: Data,
    styles: Iterable[Any] | None = None,
    *,
    recipe: str | None = None,
    init: Model | str | os.PathLike[str] | None = None,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    settings: Mapping[str, Any] | None = None,
    output: str | os.PathLike[str] | None = None,
    resume: bool = False,
    on_progress: Callable[[Progress], None] | None = None,
) -> Model:
    """Train on a path, on texts with their `styles`, or on (source, target) pairs.

    The call ends within `minutes`, 10 by default; `steps` alone gives a repeatable run.
    With `output`, checkpoints are saved there, and `resume` goes on from the last one.
    `init` is a model whose vocabulary, network and settings are the starting point.
    """
    return train_since(
        time.monotonic(),
        read_corpus(data, styles),
        chosen_design(recipe, settings or {}, init),
        Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument"),
        None if output is None else Path(output),
        resume,
        on_progress or (lambda progress: None),
    )


def train_since(
    started: float,
    corpus: Corpus,
    design: Design,
    run: Run,
    output: Path | None,
    resume: bool,
    report: Callable[[Progress], None],
) -> Model:
    """`train`, with its minutes counted from the monotonic time `started`."""
    if resume and output is None:
        raise PenblendError("To resume, give the interrupted run's folder as `output`.")
    with exclusive(output) if output else nullcontext(), denormals_flushed():
        if output:
            check_output(output, resume)
        corpus.check_trainable()
        recipe, settings, init = design.recipe, design.settings, design.init
        origins = {"data": corpus.digest(), "init": init.fingerprint if init else ""}
        run = run.model_copy(update=origins)
        saved = find_checkpoint(output, recipe, settings, run) if output and resume else None
        if saved and (run := saved.coder.config.run).progress >= 1:
            return Model(saved.coder, saved.metrics)
        deadline = run.deadline(started, _DEFAULT_MINUTES)
        earlier = saved.coder if saved else init._coder if init else None
        vocabulary = earlier.tokenizer if earlier else settings.vocabulary
        data = prepare(corpus, vocabulary, settings.longest, settings.seq2seq != "no")
        if saved:
            coder = saved.coder
        else:
            with seeded(run.seed):
                coder = untrained_coder(corpus, data, recipe, settings, run)
            design.warm_start(coder.autoencoder)
            soon = part_way(deadline, _CLASSIFIER_SHARE)
            fit_classifier(coder.autoencoder.classifier, data.train, NGRAM_COURSE, run.seed, soon)
        training = AutoencoderTraining(coder, data, output, deadline)
        if saved:
            training.restore(saved.state, saved.metrics)
        training.run(report)
    for fault in coder.config.warnings:
        warnings.warn(fault, PenblendWarning, stacklevel=3)
    return Model(coder, training.metrics)
