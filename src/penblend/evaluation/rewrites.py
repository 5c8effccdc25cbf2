"""Scoring rewrites of a test set."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from penblend.evaluation.measures import Measures, Row
from penblend.metrics.bleu import bleu, bleu_counts
from penblend.metrics.intervals import bootstrap, bootstrap_mean
from penblend.metrics.sari import corpus_sari, sari_counts, sentence_sari
from penblend.metrics.words import words


@dataclass(frozen=True)
class Task:
    """Sources, the style wanted of each if that is known, and any sets of references."""

    sources: Sequence[str]
    wanted: Sequence[str]
    references: Sequence[Sequence[str]]
    controls: Sequence[Mapping[str, str]] = ()  # for each source, if the pairs have attributes


def score_rewrites(texts: Sequence[str], task: Task, measures: Measures) -> Row:
    random, judge = measures.random, measures.judge
    outputs, sources = ([words(text) for text in side] for side in (texts, task.sources))
    pairs = list(zip(sources, outputs, strict=True))
    row: Row = {}
    if task.wanted:
        votes = zip(judge.probabilities(texts).argmax(1), task.wanted, strict=True)
        row["acc"] = measures.percentage([judge.styles[vote] == style for vote, style in votes])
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
    row["rewritten"] = measures.percentage([source != output for source, output in pairs])
    return row


def anchor_rows(task: Task, measures: Measures) -> dict[str, Row]:
    """Copying, and the first reference scored against the others."""
    rows = {"copy the input": score_rewrites(task.sources, task, measures)}
    if task.references:
        first, *others = task.references
        rows["real text"] = score_rewrites(first, Task(task.sources, task.wanted, others), measures)
    return rows
