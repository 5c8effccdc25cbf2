"""Scoring rewrites of a test set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from penblend.evaluation.measures import Measures, Row
from penblend.evaluation.readers import LEAST_LIKENESS, MOST_ADDED_NATS, Readers
from penblend.text.metrics.bleu import bleu, bleu_counts
from penblend.text.metrics.intervals import bootstrap, bootstrap_mean
from penblend.text.metrics.sari import corpus_sari, sari_counts, sentence_sari
from penblend.text.metrics.words import words

_MOST_READ, _MOST_VERIFIED = 1000, 100  # evenly spaced lines


@dataclass(frozen=True)
class Task:
    """It holds sources, the style wanted of each if that is known, and any sets of references."""

    sources: Sequence[str]
    wanted: Sequence[str]
    references: Sequence[Sequence[str]]
    controls: Sequence[Mapping[str, str]] = ()  # for each source, if the pairs have attributes


def score_rewrites(
    texts: Sequence[str], task: Task, measures: Measures, readers: Readers | None = None
) -> Row:
    random, judge = measures.random, measures.judge
    outputs, sources = ([words(text) for text in side] for side in (texts, task.sources))
    pairs = list(zip(sources, outputs, strict=True))
    row: Row = {}
    changed = styled = np.array([source != output for source, output in pairs])
    if task.wanted:
        votes = zip(judge.probabilities(texts).argmax(1), task.wanted, strict=True)
        styled = np.array([judge.styles[vote] == style for vote, style in votes])
        row["acc"] = measures.percentage(styled)
    row["source_bleu"] = bootstrap([bleu_counts(o, [s]) for s, o in pairs], bleu, random)
    if task.references:
        references = (
            [words(text) for text in answers] for answers in zip(*task.references, strict=True)
        )
        items = list(zip(sources, outputs, references, strict=True))
        row["ref_bleu"] = bootstrap([bleu_counts(o, r) for _, o, r in items], bleu, random)
        row["sari"] = bootstrap([sari_counts(*item) for item in items], corpus_sari, random)
        row["sentence_sari"] = bootstrap_mean([sentence_sari(*item) for item in items], random)
    row["ppl"] = measures.perplexity(outputs)
    row["rewritten"] = measures.percentage(changed)
    if readers:
        some = slice(None, None, (len(texts) - 1) // _MOST_READ + 1)
        likeness, added = readers.compare(task.sources[some], texts[some])
        content, fluent = likeness >= LEAST_LIKENESS, added <= MOST_ADDED_NATS
        passes = (changed & styled)[some] & content & fluent
        flags = {"content": content, "fluency": fluent, "passes": passes}
        # From a separate stream, so that the other intervals do not depend on what is installed
        random = np.random.default_rng(measures.seed)
        row |= {name: bootstrap_mean(100 * passed, random) for name, passed in flags.items()}
        row["verified"] = bootstrap_mean(100 * _verified(texts, task, readers), random)
    return row


def _verified(texts: Sequence[str], task: Task, readers: Readers) -> NDArray[np.bool_]:
    """Say which of some lines `penblend verify` passes, when it is told each one's style."""
    by_style = defaultdict(list)
    for line in range(0, len(texts), (len(texts) - 1) // _MOST_VERIFIED + 1):
        by_style[task.wanted[line] if task.wanted else ""].append((task.sources[line], texts[line]))
    findings = (readers.verification(pairs, style) for style, pairs in by_style.items())
    return np.array([not finding.fault for found in findings for finding in found])


def anchor_rows(task: Task, measures: Measures, readers: Readers | None = None) -> dict[str, Row]:
    """Score copying, and the first reference against the others."""
    rows = {"copy the input": score_rewrites(task.sources, task, measures, readers)}
    if task.references:
        first, *others = task.references
        rows["real text"] = score_rewrites(
            first, Task(task.sources, task.wanted, others), measures, readers
        )
    return rows
