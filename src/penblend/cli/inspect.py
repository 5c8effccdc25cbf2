from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import penblend
from penblend.cli.data import warn_of_unread_flags
from penblend.cli.options import AttributeColumns, LayoutFlags
from penblend.cli.streams import emit
from penblend.corpus.corpus import Corpus
from penblend.corpus.layout import GUESS
from penblend.corpus.reading import read_to_inspect
from penblend.corpus.writing import json_line
from penblend.training.held_out import held_out_lines

_SAMPLES = 3
_REASONS_SHOWN = 20


def inspect(
    path: Path,
    /,
    *,
    json: Annotated[bool, Parameter(help="Print one JSON object.")] = False,
    attributes: AttributeColumns = "",
    layout: LayoutFlags = GUESS,
) -> None:
    """Show what is read from data, and what is skipped and why; or describe a model."""
    from penblend.storage.checked import names_model

    if names_model(path):
        model = penblend.load(path)
        facts = model._config.model_dump() | {
            "dim": model.dim if model._abilities.has_vectors else None,
            "mappings": list(model._mappings),
        }
        emit([json_line(facts)] if json else _model_lines(facts, model._abilities.summary))
    else:
        warn_of_unread_flags(path, layout)
        corpus = read_to_inspect(path, None, layout, attributes)
        emit([json_line(_corpus_facts(corpus))] if json else corpus_lines(corpus, _SAMPLES))
        if not len(corpus):
            corpus.check_trainable()


def _corpus_facts(corpus: Corpus) -> dict[str, Any]:
    return {
        "paired": corpus.paired,
        "columns": corpus.columns,
        "attributes": {name: Counter(values) for name, values in corpus.attributes.items()},
        "ignored": corpus.ignored,
        "styles": {style: len(texts) for style, texts in corpus.texts.items()},
        "samples": {style: list(texts[:_SAMPLES]) for style, texts in corpus.texts.items()},
        "skipped": corpus.skipped,
        "digest": corpus.digest(),
    }


def corpus_lines(corpus: Corpus, samples: int) -> Iterator[str]:
    yield f"{len(corpus) // 2:,} pairs" if corpus.paired else f"{len(corpus):,} sentences"
    if corpus.columns:
        yield "Columns: " + ", ".join(
            f"{role} is {name!r}" for role, name in corpus.columns.items()
        )
    for name, values in corpus.attributes.items():
        counts = Counter(values).most_common()
        yield f"Attribute {name!r}: " + ", ".join(f"{value} ({n:,})" for value, n in counts)
    if corpus.ignored:
        hint = ". --attributes makes controls of them." * corpus.paired
        yield f"Ignored columns: {', '.join(map(repr, corpus.ignored))}{hint}"
    for style, texts in corpus.texts.items():
        yield f"  {style}: {len(texts):,}"
        yield from (f"      {text[:150]}{'…' * (len(text) > 150)}" for text in texts[:samples])
    for reason, count in corpus.skipped.most_common(_REASONS_SHOWN):
        yield f"Skipped {count:,}: {reason}"
    if len(corpus.skipped) > _REASONS_SHOWN:
        yield f"Skipped {len(corpus.skipped) - _REASONS_SHOWN:,} more, which `inspect --json` lists"


def _model_lines(facts: dict[str, Any], summary: str) -> Iterator[str]:
    run = facts["run"]
    yield f"Recipe {facts['recipe']}" + f", trained for {run['step']:,} steps" * bool(run["step"])
    if base := facts["base"]:
        yield f"On the base {base['name']} {base['revision']}".rstrip()
    if run["progress"] < 1:
        yield f"Unfinished, at {run['progress']:.0%}: `train --resume` goes on"
    yield summary
    for style, count in zip(facts["styles"], facts["sentences"], strict=False):
        yield f"  {style}: {count:,} sentences"
    yield from held_out_lines(facts["held_out"])
    yield from (f"Mapping: {name}" for name in facts["mappings"])
    yield from (f"Warning: {warning}" for warning in facts["warnings"])
