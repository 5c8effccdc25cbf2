"""One report on one system."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from penblend.api.model import Model, load
from penblend.corpus.arguments import check_range, check_seed
from penblend.corpus.corpus import PAIR_STYLES, UNLABELLED, Corpus, style_key
from penblend.corpus.layout import GUESS, Layout
from penblend.corpus.reading import Data, read_corpus
from penblend.errors import PenblendError
from penblend.evaluation import rewrites, samples, systems
from penblend.evaluation.measures import Measures, Row
from penblend.evaluation.readers import ENCODER, LANGUAGE_MODEL, installed_readers
from penblend.storage.checked import names_model
from penblend.text.limits import MAX_SAMPLES

Report = dict[str, Any]
System = Model | systems.Lines
Step = Callable[[str], AbstractContextManager[object]]  # it is entered for each long step, by name

SYSTEM = "system"


@dataclass(frozen=True)
class Evaluation:
    """It holds a report, and what was scored for it."""

    report: Report
    system: System
    test: Corpus
    task: rewrites.Task
    pools: Mapping[str, samples.Pool]
    outputs: Mapping[str, list[str]]
    measures: Measures


def evaluate(
    system: System,
    test: Data,
    *,
    train: Data,
    to: str | None = None,
    references: Iterable[systems.Lines] = (),
    pool: int | None = None,
    seed: int = 0,
) -> Report:
    """Score a model, another system's rewrites of `test`, or its labelled samples.

    The judge and the language model are fitted on `train`. The report is plain JSON data;
    docs/evaluating.md gives its shape.
    """
    return evaluate_files(system, test, train, GUESS, to, references, pool, seed).report


def evaluate_files(
    system: System,
    test_data: Data,
    train_data: Data,
    layout: Layout,
    to: str | None,
    references: Iterable[systems.Lines],
    pool: int | None,
    seed: int,
    step: Step = nullcontext,
) -> Evaluation:
    if pool is not None:
        check_range("pool", pool, 2, MAX_SAMPLES, whole=True)
    check_seed(seed)
    with step("Reading"):
        if isinstance(system, str | os.PathLike) and names_model(Path(system)):
            system = load(system)
        train, test = _corpora(system, train_data, test_data, layout)
    references = [references] if isinstance(references, str | os.PathLike) else references
    task = rewrites.Task([], [], [])
    pools: dict[str, samples.Pool] = {}
    outputs: dict[str, list[str]] = {}
    if isinstance(system, str | os.PathLike) and not systems.holds_rewrites(Path(system)):
        pools = systems.file_pools(Path(system), train.styles, pool or systems.POOL)
    else:
        task = systems.rewriting_task(test, train.styles, to, references)
        if isinstance(system, Model):
            size = pool or systems.usual_pool(system)
            with step(f"Writing {size:,} samples of each style and blend"):
                pools = systems.model_pools(system, train.styles, size, seed=seed)
            with step(f"Rewriting {len(task.sources):,} test sentences"):
                if system._abilities.has_vectors:
                    outputs["reconstruction"] = system.reconstruct(task.sources)
                if task.wanted and system._abilities.rewrites:
                    outputs[SYSTEM] = systems.model_rewrites(system, task)
        else:
            outputs[SYSTEM] = systems.aligned_lines(system, len(task.sources))
    with step("Scoring"):
        measures = Measures(train, seed)
        report = header(measures)
        if isinstance(system, Model):
            report["settings"]["recipe"] = system._config.recipe
            if system._abilities.writes:
                report["settings"]["temperature"] = system._abilities.temperature
        if pools:
            _add_samples(report, pools, test, measures)
        if outputs:
            _add_rewrites(report, outputs, task, measures)
    return Evaluation(report, system, test, task, pools, outputs, measures)


def _corpora(
    system: System, train_data: Data, test_data: Data, layout: Layout
) -> tuple[Corpus, Corpus]:
    train = read_corpus(train_data, layout=layout)
    train.check_trainable()
    attributes = system._abilities.attributes if isinstance(system, Model) else ()
    test = read_corpus(test_data, None, replace(layout, lines=layout.lines or "single"), attributes)
    if not len(test):
        raise PenblendError("The test set has no sentences.")
    if isinstance(system, Model) and system._config.paired:
        return _with_names(train, system.styles), _with_names(test, system.styles)
    return train, test


def _with_names(corpus: Corpus, sides: list[str]) -> Corpus:
    """Give pairs whose columns are only `source` and `target` a model's names for them."""
    is_unnamed = corpus.paired and tuple(corpus.styles) == PAIR_STYLES
    return corpus.with_sides(sides) if is_unnamed else corpus


def header(measures: Measures) -> Report:
    hits = measures.judge.held_out_hits()
    judge = {"held-out": {"acc": measures.percentage(hits)}} if hits else {}
    return {"settings": measures.settings(), "judge": plain_table(judge)}


def _add_samples(
    report: Report, pools: Mapping[str, samples.Pool], test: Corpus, measures: Measures
) -> None:
    report["settings"]["pool"] = {name: len(pool.texts) for name, pool in pools.items()}
    scored = {name: samples.score_pool(pool, measures) for name, pool in pools.items()}
    styles = measures.train.styles
    real = {style_key(style): texts for style, texts in test.texts.items()}
    if len(styles) == 1:
        real.setdefault(style_key(styles[0]), real.get(UNLABELLED, []))
    size = max(len(pool.texts) for pool in pools.values())
    summary = samples.anchor_rows({s: real.get(style_key(s), []) for s in styles}, size, measures)
    for name, blends in (SYSTEM, False), (f"{SYSTEM}, blends", True):
        if rows := [scored[key][0] for key, pool in pools.items() if pool.is_blend == blends]:
            summary[name] = samples.mean_row(rows)
    report["samples"] = plain_table(summary)
    report["pools"] = plain_table({name: row for name, (row, _) in scored.items()})
    report["confusion"] = {
        name: {style: round(share, 2) for style, share in zip(styles, votes, strict=True)}
        for name, (_, votes) in scored.items()
    }


def _add_rewrites(
    report: Report, outputs: Mapping[str, list[str]], task: rewrites.Task, measures: Measures
) -> None:
    report["settings"] |= {"sources": len(task.sources), "references": len(task.references)}
    if readers := installed_readers() if SYSTEM in outputs else None:
        report["settings"] |= {"content": ENCODER, "fluency": LANGUAGE_MODEL}
    rows = {
        name: rewrites.score_rewrites(texts, task, measures, readers if name == SYSTEM else None)
        for name, texts in outputs.items()
    }
    report["rewrites"] = plain_table(rewrites.anchor_rows(task, measures, readers) | rows)


def plain_table(rows: Mapping[str, Row]) -> dict[str, dict[str, dict[str, float]]]:
    return {
        name: {measure: value.rounded() for measure, value in row.items()}
        for name, row in rows.items()
    }
