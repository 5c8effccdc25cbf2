"""From a user's data to a trained model."""

import math
import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from penblend.config import Run, Settings
from penblend.data.corpus import Corpus
from penblend.data.reading import Data, read_corpus
from penblend.errors import PenblendError, PenblendWarning
from penblend.models.model import Model
from penblend.recipes import recipe_settings
from penblend.storage.folders import check_output, exclusive
from penblend.training.autoencoder import AutoencoderTraining, Progress
from penblend.training.checkpoints import find_checkpoint
from penblend.training.classifier import NGRAM_COURSE, fit_classifier
from penblend.training.loop import denormals_flushed, seeded
from penblend.training.preparation import prepare, untrained_coder

_DEFAULT_MINUTES = 10
_CLASSIFIER_SHARE = 0.15  # of the time left, at most


def train(
    data: Data,
    styles: Iterable[Any] | None = None,
    *,
    recipe: str = "default",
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
    """
    return train_since(
        time.monotonic(),
        read_corpus(data, styles),
        recipe,
        recipe_settings(recipe, settings),
        Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument"),
        None if output is None else Path(output),
        resume,
        on_progress or (lambda progress: None),
    )


def train_since(
    started: float,
    corpus: Corpus,
    recipe: str,
    settings: Settings,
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
        minutes = run.minutes or (None if run.steps else _DEFAULT_MINUTES)
        run = run.model_copy(update={"minutes": minutes, "data": corpus.digest()})
        saved = find_checkpoint(output, recipe, settings, run) if output and resume else None
        done = saved.coder.config.run.progress if saved else 0
        if saved and done >= 1:
            return Model(saved.coder, saved.metrics)
        deadline = started + 60 * minutes * (1 - done) if minutes else math.inf
        data = prepare(
            corpus, saved.coder.tokenizer if saved else settings.vocabulary, settings.longest
        )
        if saved:
            coder = saved.coder
        else:
            with seeded(run.seed):
                coder = untrained_coder(corpus, data, recipe, settings, run)
            now = time.monotonic()
            soon = now + _CLASSIFIER_SHARE * (deadline - now)
            fit_classifier(coder.autoencoder.classifier, data.train, NGRAM_COURSE, run.seed, soon)
        training = AutoencoderTraining(coder, data, output, deadline)
        if saved:
            training.restore(saved.state, saved.metrics)
        training.run(report)
    for fault in coder.config.warnings:
        warnings.warn(fault, PenblendWarning, stacklevel=3)
    return Model(coder, training.metrics)
