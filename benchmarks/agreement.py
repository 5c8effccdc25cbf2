"""Check penblend's measures against figures from an independent scorer and from the literature.

Give the scorer's JSON Lines for the published outputs on turkcorpus and yelp. With --samples,
also give its lines for a folder of mnli samples. Exits with an error if a measure disagrees.
"""

import argparse
import json
import math
from pathlib import Path

import numpy as np
from runs import read

from penblend.text.metrics.bleu import bleu, bleu_counts, corpus_bleu
from penblend.text.metrics.diversity import NgramPool
from penblend.text.metrics.sari import corpus_sari, sari_counts
from penblend.text.metrics.word_models import KneserNey
from penblend.text.metrics.words import words

ACCESS_SARI = 41.4  # Martin et al. 2020 give 41.38
TOLERANCE = 0.005


def sentences(path):
    return [words(line) for line in read(path)]


def trigrams_of(folder):
    return KneserNey(line for path in folder.glob("*.txt") for line in sentences(path))


def perplexity(trigrams, outputs):
    surprise, count = np.sum([trigrams.surprise(output) for output in outputs], axis=0)
    return math.exp(surprise / count)


def rewrite_measures(folder, system, trigrams):
    sources = sentences(folder / "test/source.txt")
    references = list(zip(*map(sentences, sorted(folder.glob("test/ref.*.txt"))), strict=True))
    outputs = sentences(folder / f"outputs/{system}.txt")
    measures = {
        "source_bleu": corpus_bleu(outputs, sources),
        "ref_bleu": bleu(np.sum(list(map(bleu_counts, outputs, references)), axis=0)),
    }
    if trigrams:
        return measures | {"ppl": perplexity(trigrams, outputs)}
    counts = list(map(sari_counts, sources, outputs, references))
    return measures | {"sari": corpus_sari(np.sum(counts, axis=0))}


def sample_measures(folder, train):
    trigrams, rows = trigrams_of(train), []
    for path in train.glob("*.txt"):
        pool = sentences(folder / path.name)
        every, unigrams = np.ones(len(pool), dtype=bool), NgramPool(pool, 1)
        variety = (
            unigrams.distinct(every),
            NgramPool(pool, 2).distinct(every),
            unigrams.entropy(every),
        )
        rows.append([*variety, perplexity(trigrams, pool)])
    return dict(zip(["d1", "d2", "entropy", "ppl"], np.mean(rows, axis=0), strict=True))


arguments = argparse.ArgumentParser(description=__doc__)
for name in "data", "turkcorpus", "yelp":
    arguments.add_argument(name, type=Path)
arguments.add_argument("--samples", nargs=2, type=Path, metavar=("FOLDER", "SCORES"))
args = arguments.parse_args()

comparisons = []
for name, trigrams in ("turkcorpus", None), ("yelp", trigrams_of(args.data / "yelp/train")):
    for theirs in map(json.loads, read(getattr(args, name))):
        if not theirs["system"].startswith("("):
            ours = rewrite_measures(args.data / name, theirs["system"], trigrams)
            comparisons.append((theirs, ours))
if args.samples:
    folder, scores = args.samples
    theirs = next(row for row in map(json.loads, read(scores)) if row["system"] == folder.name)
    comparisons.append((theirs, sample_measures(folder, args.data / "mnli/train")))

worst = {}
for theirs, ours in comparisons:
    for measure, value in ours.items():  # their figures are rounded to three decimals
        gap = abs(round(value, 3) / theirs[measure] - 1)
        worst[measure] = max(worst.get(measure, 0), gap)
access = next(ours["sari"] for theirs, ours in comparisons if theirs["system"] == "ACCESS")
print(f"ACCESS: SARI {access:.2f}. The largest relative gaps over {len(comparisons)} systems:")
print(*(f"  {measure}: {gap:.3%}" for measure, gap in worst.items()), sep="\n")
if round(access, 1) != ACCESS_SARI or max(worst.values()) > TOLERANCE:
    raise SystemExit("The measures disagree.")
