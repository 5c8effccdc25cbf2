"""An evaluation as one HTML file that needs nothing else."""

import json
from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from itertools import zip_longest

from penblend.api.model import Model
from penblend.evaluation import systems, wording
from penblend.evaluation.charts import chart
from penblend.evaluation.evaluate import SYSTEM, Evaluation
from penblend.evaluation.rewrites import Task, score_rewrites
from penblend.evaluation.tables import cell, cells
from penblend.text.differences import differences

_STRENGTHS = (0, 0.3, 0.6, 1, 1.5, 2)
_CURVE_SOURCES, _MAPPED_SENTENCES = 200, 300
_SHOWN_SAMPLES, _SHOWN_REWRITES = 5, 20
_TAGS = {"kept": "span", "removed": "del", "added": "ins"}
_LOSSES = {"tokens": "writing", "edits": "editing", "base": "the pretrained part"}
_SPLITS = {"train": "training text", "validation": "held-out text"}


def report_page(evaluation: Evaluation, heading: str) -> str:
    parts = [(files("penblend.evaluation") / "page_head.html").read_text(encoding="utf-8")]
    tables = wording.shown_tables(evaluation)
    parts += [f"<h1>{escape(heading)}</h1>", _list(map(escape, wording.verdicts(tables)))]
    parts += [f'<p class="caution">{escape(wording.CAUTION)}</p>', *_texts(evaluation)]
    for key, rows in tables.items():
        body = _votes(rows) if key == "confusion" else _scores(rows)
        parts += [f"<h2>{escape(wording.TITLES[key])}</h2>", body]
    if isinstance(model := evaluation.system, Model):
        parts += _training_curves(model)
        if model._abilities.has_vectors:
            parts.append(_latent_map(model, evaluation))
        if evaluation.task.wanted and model._abilities.rewrites:
            parts.append(_trade_off(model, evaluation))
    parts += ["<h2>Settings</h2>", _list(map(escape, wording.settings_lines(evaluation.report)))]
    return "\n".join(parts)


def _scores(rows: wording.Rows) -> str:
    """Put each measure with its meaning above scores that wrap to the window."""
    parts = []
    for measure, meaning in wording.meanings(rows).items():
        scores = (
            f"<div><dt>{escape(name)}</dt><dd>{cell(row[measure], measure)}</dd></div>"
            for name, row in rows.items()
            if measure in row
        )
        parts.append(f"<p><b>{measure}</b> {escape(meaning)}</p><dl>{''.join(scores)}</dl>")
    return "".join(parts)


def _votes(rows: wording.Rows) -> str:
    def shaded(text: str) -> str:
        return f'<td style="background:rgb(70 120 255/{float(text) / 200})">{text}</td>'

    header, *body = cells(rows)
    lines = ["".join(f"<th>{escape(name)}</th>" for name in header)]
    lines += [f"<th>{escape(name)}</th>{''.join(map(shaded, scores))}" for name, *scores in body]
    return (
        f'<div class="table"><table>{"".join(f"<tr>{line}</tr>" for line in lines)}</table></div>'
    )


def _list(items: Iterable[str]) -> str:
    return "<ul>" + "".join(f'<li dir="auto">{item}</li>' for item in items) + "</ul>"


def _training_curves(model: Model) -> Iterator[str]:
    curves: dict[str, list[list[float]]] = {}
    try:
        for line in map(json.loads, model._metrics.splitlines()):
            for split, text in _SPLITS.items():
                for name in sorted(line[split].keys() & _LOSSES.keys()):
                    point = [float(line["step"]), float(line[split][name])]
                    curves.setdefault(f"{_LOSSES[name]}, on {text}", []).append(point)
    except (ValueError, LookupError, TypeError, AttributeError):  # no checksum covers this file
        yield "<p>The model's metrics.jsonl is damaged, so there are no training curves.</p>"
        return
    if curves:
        yield chart("Training", ("steps of training", "error (lower is better)"), curves, curves)


def _latent_map(model: Model, evaluation: Evaluation) -> str:
    plane, texts = model._vectors(), evaluation.test.texts
    rings = zip(model.styles, plane.outlines(), strict=True)
    most = max(_MAPPED_SENTENCES // len(texts), 1)
    return chart(
        "Test sentences, and a ring where the model expects most of each style",
        ("the main way that sentences differ", "the second way"),
        {style: [*ring, ring[0]] for style, ring in rings},
        {style: plane.points(sentences[:most]) for style, sentences in texts.items()},
    )


def _trade_off(model: Model, evaluation: Evaluation) -> str:
    task = evaluation.task
    most = systems.FEW if model._config.is_pretrained else _CURVE_SOURCES
    stride = len(task.sources) // most + 1
    task = Task(task.sources[::stride], task.wanted[::stride], [], task.controls[::stride])
    curve = []
    for strength in _STRENGTHS:
        texts = systems.model_rewrites(model, task, strength=strength)
        row = score_rewrites(texts, task, evaluation.measures)
        curve.append([row[measure].value for measure in ("source_bleu", "acc")])
    line, labels = {"each point is marked with its strength": curve}, list(map(str, _STRENGTHS))
    title = f"Style gained against wording kept, on {len(task.sources)} test sentences"
    return chart(title, ("wording kept, out of 100", "% in the wanted style"), line, line, labels)


def _texts(evaluation: Evaluation) -> Iterator[str]:
    if rewrites := evaluation.outputs.get(SYSTEM):
        rows = list(zip_longest(evaluation.task.sources, rewrites, evaluation.task.wanted))
        yield "<h2>Example rewrites, evenly spaced through the test set</h2>"
        yield _list([_marked(*row) for row in rows[:: len(rows) // _SHOWN_REWRITES + 1]])
    if evaluation.pools:
        yield "<h2>The first samples</h2>"
    for name, pool in evaluation.pools.items():
        yield f"<h3>{escape(name)}</h3>" + _list([escape(t) for t in pool.texts[:_SHOWN_SAMPLES]])


def _marked(source: str, rewritten: str, wanted: str | None) -> str:
    """Put the rewrite under its source, so that each can be read whole."""
    style = f"<small>to {escape(wanted)}</small> " if wanted else ""
    if rewritten == source:
        return f"{escape(source)}<br>{style}<small>unchanged</small>"
    parts = [
        (kind, f"<{_TAGS[kind]}>{escape(text)}</{_TAGS[kind]}>")
        for kind, text in differences(source, rewritten)
    ]
    before = "".join(markup for kind, markup in parts if kind != "added")
    after = "".join(markup for kind, markup in parts if kind != "removed")
    return f"{before}<br>{style}{after}"
