"""What is scored: a model's fresh output, or another system's files."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations, zip_longest
from pathlib import Path
from typing import Any

from penblend.api.model import Model
from penblend.corpus.arguments import text_list
from penblend.corpus.corpus import UNLABELLED, Corpus, style_key
from penblend.corpus.layout import GUESS
from penblend.corpus.reading import is_table, read_corpus
from penblend.corpus.styles.weights import normalised, parse_weights, style_index
from penblend.corpus.tables import read_table
from penblend.corpus.writing import REWRITTEN
from penblend.errors import PenblendError
from penblend.evaluation.rewrites import Task
from penblend.evaluation.samples import Pool
from penblend.rewriting.rows import rewrite_rows
from penblend.text.files import read_lines

Lines = str | os.PathLike[str] | Iterable[str]

POOL = 1000  # samples of each style and blend, unless the user says
FEW = 30  # texts at a time from a pretrained model, which may take seconds for each

_MOST_PAIRS = 15


def usual_pool(model: Model) -> int:
    """Choose how many samples to score. A pretrained model of pairs was made only to rewrite."""
    if not model._config.is_pretrained:
        return POOL
    return 0 if model._config.paired else FEW


def model_pools(
    model: Model, styles: Sequence[str], size: int, blends: bool = True, **options: Any
) -> dict[str, Pool]:
    """Write a pool for each style, and for even blends of pairs if the model can blend."""
    if not size or not model._abilities.writes:
        return {}
    blends &= model._abilities.blends
    pairs = list(combinations(model.styles, 2))[: _MOST_PAIRS * blends]
    pools = {}
    for names in [*zip(model.styles), *pairs]:
        weights = dict.fromkeys(names, 1)
        texts = model.generate(size, blend=weights, **options)
        pools["+".join(names)] = Pool(normalised(weights, styles), texts)
    return {name: pool for name, pool in pools.items() if pool.texts}


def file_pools(path: Path, styles: Sequence[str], size: int) -> dict[str, Pool]:
    """Read labelled samples. A blend's label is `a+b` or `a=0.7,b=0.3`."""
    known = set(map(style_key, styles))
    pools = {}
    for name, texts in read_corpus(path, layout=replace(GUESS, lines="single")).texts.items():
        spelled = name if style_key(name) in known else name.replace("+", ",")
        pools[name] = Pool(normalised(parse_weights(spelled, styles), styles), texts[:size])
    return pools


def holds_rewrites(path: Path) -> bool:
    return not path.is_dir() and (
        not is_table(path, GUESS) or REWRITTEN in read_table(path, GUESS).names
    )


def aligned_lines(lines: Lines, count: int) -> list[str]:
    """Read one text for each test sentence, from a list, a text file or a rewritten table."""
    if not isinstance(lines, str | os.PathLike):
        name, texts = "The list", text_list(lines)
    elif (
        is_table(path := Path(lines), GUESS)
        and REWRITTEN in (table := read_table(path, GUESS)).names
    ):
        name, texts = str(path), table.column(table.names.index(REWRITTEN))
    else:
        name, texts = str(path), list(read_lines(path))
    if len(texts) < count or any(map(str.strip, texts[count:])):
        raise PenblendError(f"{name} has {len(texts):,} lines, and the test set has {count:,}.")
    return texts[:count]


def rewriting_task(
    test: Corpus, styles: Sequence[str], to: str | None, references: Iterable[Lines]
) -> Task:
    """Send pairs to their target, and labelled sentences `to` a style or else to the next one."""
    given: list[Sequence[str]] = []
    if test.paired:
        sources, *given = test.texts.values()
        to = to or (test.styles[1] if style_key(test.styles[1]) in map(style_key, styles) else None)
    else:
        sources = [text for text, _ in test.rows()]
    if to is not None:
        wanted = [styles[style_index(to, styles)]] * len(sources)
    elif test.paired or test.styles == [UNLABELLED] or len(styles) == 1:
        wanted = []
    else:
        following = {s: styles[(style_index(s, styles) + 1) % len(styles)] for s in test.styles}
        wanted = [following[style] for style in test.order]
    given += [aligned_lines(lines, len(sources)) for lines in references]
    controls = list(map(test.controls, range(len(sources)))) if test.attributes else []
    return Task(sources, wanted, given, controls)


def model_rewrites(model: Model, task: Task, **options: Any) -> list[str]:
    wanted = zip_longest(task.wanted, task.controls)
    rows = [{"to": style, "controls": controls, **options} for style, controls in wanted]
    return [result.text for result in rewrite_rows(model.rewrite, task.sources, rows)]
