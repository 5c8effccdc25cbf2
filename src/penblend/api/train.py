"""From a user's data to a trained model."""

import math
import os
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, NamedTuple

from penblend.api.design import DEFAULT_MINUTES, Design, Designer
from penblend.api.model import Model
from penblend.api.registry import placed, read_engine
from penblend.corpus.arguments import text_list
from penblend.corpus.glossaries import GlossarySource, read_glossary
from penblend.corpus.layout import Layout
from penblend.corpus.reading import Data, read_corpus
from penblend.errors import PenblendError, PenblendWarning
from penblend.inference.devices import Device
from penblend.protocols import Engine
from penblend.rewriting.results import Rewrite
from penblend.storage.config import Run
from penblend.storage.folders import is_vacant, replace_files
from penblend.text.limits import MIN_WRITER_STEPS
from penblend.text.names import changed_terms
from penblend.training.checkpoints import answers_path, claimed, find_checkpoint, model_files
from penblend.training.loop import Progress, denormals_flushed
from penblend.training.plan import RunContext
from penblend.training.run import Report, TrainingRun
from penblend.training.task_score import TaskScore, score_task
from penblend.training.workers import Workers
from penblend.writing.pipeline import Sample

_COUNTED_PAIRS = 30_000
_SCORING_SHARE, _MOST_SCORING_SECONDS = 0.02, 14


class Trained(NamedTuple):
    model: Model
    examples: Sequence[Rewrite] = ()  # of held-out text, which a model must not keep
    samples: Sequence[Sample] = ()


def train(
    data: Data,
    styles: Iterable[Any] | None = None,
    *,
    recipe: str | None = None,
    base: str | os.PathLike[str] | None = None,
    teacher: str | os.PathLike[str] | None = None,
    attributes: str | Iterable[str] = (),
    only: str | Iterable[str] = (),
    sides: str | Iterable[str] | None = None,
    describe: Mapping[str, str] | None = None,
    glossary: GlossarySource | None = None,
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
    With no `recipe`, a little data gives `prompted`, and more gives `fluent`.
    `base` is the hub id or folder of the pretrained model that is fine-tuned.
    `teacher` is the chat model. It may also be the URL of an OpenAI-compatible server, which is
    then sent some of the text during training.
    `attributes` names columns of the pairs that become controls, for the recipe `fluent`.
    `only` names the authors or styles to keep.
    `sides` names the two styles of pairs, such as ("casual", "formal").
    `describe` says in words what each style is. `data` may then be [].
    `glossary` is saved with the model, and is as for `Model.rewrite`.
    `init` is a model whose vocabulary, network and settings are the starting point.
    """
    started, designer = time.monotonic(), Designer(recipe, settings or {}, init, base, teacher)
    run = Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument")
    corpus = read_corpus(data, styles, Layout(only=tuple(text_list(only))), attributes)
    folder = None if output is None else Path(output)
    design = designer.design(corpus.with_sides(sides), describe or {}, run, folder, resume, device)
    design = design._replace(glossary=read_glossary(glossary))
    started += design.prepare()  # a download does not count against the minutes
    return train_since(started, design, on_progress or (lambda progress: None)).model


def train_since(started: float, design: Design, report: Report) -> Trained:
    """Do what `train` does, with its minutes counted from the monotonic time `started`."""
    plan, corpus, run, output, resume, place, glossary = design
    workers = Workers.on(place)
    written = output if workers.rank == 0 else None  # only the first process writes
    with claimed(written, resume) if written else nullcontext(), denormals_flushed():
        if engine := plan.without_training(corpus, place):
            engine.record(glossary=dict(glossary))
            if written:
                if not is_vacant(written):  # with `resume`, it may be a model that took hours
                    raise PenblendError(f"Cannot resume {output}: prompted has nothing to resume.")
                replace_files(written, model_files(engine, b""))
            return Trained(Model(placed(engine, place), b""))
        run = run.model_copy(update={"data": corpus.digest(), "processes": workers.size})
        saved = find_checkpoint(output, plan, run, read_engine) if output and resume else None
        if saved and (run := saved.engine.config.run).progress >= 1:
            return Trained(Model(placed(saved.engine, place), saved.metrics))
        deadline = run.deadline(started, DEFAULT_MINUTES)
        context = RunContext(run, deadline, place, workers, output and answers_path(output))
        trainable = (
            plan.resume(corpus, saved.engine, context) if saved else plan.start(corpus, context)
        )
        engine = placed(trainable.engine, place)
        engine.record(glossary={**engine.config.glossary, **glossary})
        if corpus.paired and not saved:
            sides = (side[:: len(side) // _COUNTED_PAIRS + 1] for side in corpus.texts.values())
            engine.record(changed_terms=changed_terms(zip(*sides, strict=True)))
        scoring = min(_SCORING_SHARE * (deadline - started), _MOST_SCORING_SECONDS)
        training = TrainingRun(trainable, written, deadline - scoring, workers)
        if saved:
            training.restore(saved)
        began = time.monotonic()
        training.finish(report)
        config = engine.config
        if plan.base and _writes(engine) and config.run.is_too_short_to_write:
            stepping = time.monotonic() - began - training.checkpoint_seconds
            task = _too_short(engine, time.monotonic() - started - stepping, stepping)
        else:
            task = score_task(engine, corpus, deadline - 2)
        engine.record(
            held_out=config.held_out | task.scores, warnings=config.warnings + task.warnings
        )
        training.save()
    for fault in engine.config.warnings:
        warnings.warn(fault, PenblendWarning, stacklevel=3)
    return Trained(Model(engine, training.metrics), task.examples, task.samples)


def _writes(engine: Engine) -> bool:
    return engine.student().writes and not engine.vectors


def _too_short(engine: Engine, preparing_seconds: float, training_seconds: float) -> TaskScore:
    """Say how long a writer needs at this run's pace. A teacher may take as long again."""
    steps = engine.config.run.step
    learning = training_seconds * MIN_WRITER_STEPS / max(steps, 1)
    minutes = math.ceil((max(preparing_seconds, learning) + learning) / 60)
    warning = (
        f"The time ran out after {steps} of the {MIN_WRITER_STEPS} steps that a student needs to "
        f"learn to write. Train with --minutes {minutes} for that."
    )
    if engine.student() is not engine:
        warning += " This model writes through the chat model and your examples instead."
    return TaskScore(warnings=(warning,))
