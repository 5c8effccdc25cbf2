"""Scoring the user's task on held-out text, beside doing nothing."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from statistics import fmean
from typing import Any

import numpy as np
import torch

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.protocols import Engine, Options
from penblend.rewriting.pipeline import Rewriting
from penblend.rewriting.requests import request_for
from penblend.rewriting.results import Rewrite
from penblend.rewriting.rows import rewrite_rows
from penblend.text.metrics.bleu import corpus_bleu
from penblend.text.metrics.sari import corpus_sari, sari_counts
from penblend.text.metrics.word_models import NaiveBayes
from penblend.text.metrics.words import words
from penblend.writing.checks import flaw
from penblend.writing.options import GenerateOptions
from penblend.writing.pipeline import Generation, Sample

_SENTENCES, _FIRST_BATCH, _EXAMPLES = 200, 8, 4
_SAMPLES = 8  # of a style
_NO_STYLE = "Samples have their style little more often than by chance. Train for longer."
_CAUTION = 0.8
_FITTED_SENTENCES = 10_000
# Any change at all earns SARI, and even a good simplifier loses a little BLEU.
_LEAST_BLEU = 0.85  # of copying's
_LEAST_GAIN = 10  # points of style accuracy
_NO_GAIN = (
    "On held-out text, rewriting does no better than copying the input. Train for longer, or on "
    "more text."
)


@dataclass(frozen=True)
class TaskScore:
    scores: dict[str, float] = field(default_factory=dict)
    examples: Sequence[Rewrite] = ()
    warnings: tuple[str, ...] = ()
    samples: Sequence[Sample] = ()


@torch.inference_mode()
def score_task(whole: Engine, corpus: Corpus, deadline: float) -> TaskScore:
    """Rewrite pairs to their target, and labelled sentences to the next style, and score that."""
    train, held_out = hold_out(corpus)
    # A chat model would take a minute to load, and training has not changed it.
    engine = whole.student()
    is_whole = engine is whole
    # Without vectors, no reconstruction has shown whether a writer has learned.
    sampled = engine.writes and not engine.vectors
    written = _of_samples(engine, train, held_out) if sampled else TaskScore()
    if not engine.rewrites or len(corpus.styles) < 2 or not len(held_out):
        return written
    if corpus.paired:
        results, scores = _of_pairs(engine, held_out, deadline)
        gains = scores["rewrite_sari"] > scores["copying_sari"]
        gains &= scores["rewrite_bleu"] >= _LEAST_BLEU * scores["copying_bleu"]
    else:
        results, scores = _of_labels(engine, train, held_out, deadline)
        gains = scores["rewrite_accuracy"] >= scores["copying_accuracy"] + _LEAST_GAIN
    rounded = {name: round(score, 2) for name, score in scores.items()}
    rounded |= {} if is_whole else {"student": 1}
    return TaskScore(
        {**written.scores, "rewrites": float(len(results)), **rounded},
        results[:_EXAMPLES],
        written.warnings + (_NO_GAIN,) * (is_whole and not gains),
        written.samples,
    )


def reconstruction_scores(outputs: Sequence[str], originals: Sequence[str]) -> dict[str, float]:
    """Score what an autoencoder decodes, from the right vectors and from shuffled ones."""
    new, old = list(map(words, outputs)), list(map(words, originals))
    return {
        "reconstruction_bleu": round(corpus_bleu(new, old), 2),
        # Rows decode apart from each other, so shuffling the outputs is shuffling the vectors.
        "shuffled_bleu": round(corpus_bleu(new[1:] + new[:1], old), 2),
    }


def _of_pairs(
    engine: Engine, pairs: Corpus, deadline: float
) -> tuple[list[Rewrite], dict[str, float]]:
    sources, targets = pairs.texts.values()
    rows = np.random.default_rng(0).permutation(len(sources))[:_SENTENCES].tolist()
    options = [{"controls": pairs.controls(row)} for row in rows]
    results = _in_time(engine, [sources[row] for row in rows], options, deadline)
    old, wanted = (
        [words(side[row]) for row in rows[: len(results)]] for side in (sources, targets)
    )
    scores = {}
    for name, new in ("rewrite", [words(result.text) for result in results]), ("copying", old):
        counts = list(map(sari_counts, old, new, zip(wanted)))
        scores[f"{name}_bleu"] = corpus_bleu(new, wanted)
        scores[f"{name}_sari"] = corpus_sari(np.sum(counts, axis=0))
    return results, scores


def _of_labels(
    engine: Engine, train: Corpus, held_out: Corpus, deadline: float
) -> tuple[list[Rewrite], dict[str, float]]:
    """Judge by a new classifier, since the model's has chosen the rewrites."""
    styles, judge = train.styles, _judge(train)
    by_style = (
        [(text, (style + 1) % len(styles)) for text in texts]
        for style, texts in enumerate(held_out.texts.values())
    )
    rows = list(filter(None, chain(*zip_longest(*by_style))))[:_SENTENCES]
    options = [{"to": styles[to]} for _, to in rows]
    results = _in_time(engine, [text for text, _ in rows], options, deadline)
    old, new = [words(r.source) for r in results], [words(r.text) for r in results]
    scores = {
        f"{name}_accuracy": 100
        * fmean(judge.style_of(w) == to for w, (_, to) in zip(texts, rows, strict=False))
        for name, texts in (("rewrite", new), ("copying", old))
    }
    return results, scores | {"rewrite_source_bleu": corpus_bleu(new, old)}


def _of_samples(engine: Engine, train: Corpus, held_out: Corpus) -> TaskScore:
    """Score raw samples of the first few styles, beside real sentences of them."""
    styles = train.styles[:_EXAMPLES]
    options = GenerateOptions(
        _SAMPLES * len(styles), mix=dict.fromkeys(styles, 1), seed=0, raw=True
    )
    assert engine.sampler
    samples = list(chain(*Generation(engine.sampler, options).rounds(train.styles)))
    whole_first = sorted(samples, key=lambda sample: bool(flaw(sample)))
    shown = [next(sample for sample in whole_first if sample.style == style) for style in styles]
    real = [Sample(text, style) for style in styles for text in held_out.texts[style][:_SENTENCES]]
    if len(train.styles) < 2 or not real:
        return TaskScore(samples=shown)
    judge = _judge(train)
    scores = {
        name: round(
            100 * fmean(train.styles[judge.style_of(words(s))] == s.style for s in group), 2
        )
        for name, group in (("sample_accuracy", samples), ("real_accuracy", real))
    }
    learned = scores["sample_accuracy"] >= 100 / len(train.styles) + _LEAST_GAIN
    scores["samples"] = float(len(samples))
    return TaskScore(scores, (), (_NO_STYLE,) * (not learned), shown)


def _judge(train: Corpus) -> NaiveBayes:
    most = _FITTED_SENTENCES // len(train.styles)
    return NaiveBayes(map(words, t[:: len(t) // most + 1]) for t in train.texts.values())


def _in_time(
    engine: Engine, texts: list[str], options: Sequence[Mapping[str, Any]], deadline: float
) -> list[Rewrite]:
    """Rewrite a first few, and as many more as their pace leaves time for."""

    def rewrite(sources: list[str], **wanted: Any) -> list[Rewrite]:
        return Rewriting(engine, request_for(Options(**wanted), engine, {})).of(sources)

    results: list[Rewrite] = []
    began, size = time.monotonic(), _FIRST_BATCH
    while size and len(results) < len(texts):
        batch = slice(len(results), len(results) + size)
        results += rewrite_rows(rewrite, texts[batch], options[batch])
        now = time.monotonic()
        affordable = _CAUTION * len(results) * (deadline - now) / max(now - began, 1e-6)
        size = int(np.clip(affordable, 0, 4 * len(results)))
    return results
