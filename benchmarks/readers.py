"""How `evaluate`'s pretrained readers agree with a blind reading of Yelp rewrites."""

import csv
import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from runs import parser

from penblend.corpus.reading import read_corpus
from penblend.evaluation.measures import Measures
from penblend.evaluation.readers import Readers
from penblend.evaluation.rewrites import Task, score_rewrites


def best_threshold(scores, good):
    """The least score to pass, at which the most lines get the reader's verdict."""
    return max(np.unique(scores), key=lambda least: np.mean((scores >= least) == good))


def ranks(values):
    values = np.array(values)[:, None]
    return (values > values.T).sum(1) + (values == values.T).sum(1) / 2


def thresholds(rows):
    likeness, added = Readers().compare([r["source"] for r in rows], [r["text"] for r in rows])
    content, language = (np.array([r["marks"][place] == "1" for r in rows]) for place in (1, 2))
    least, most = best_threshold(likeness, content), -best_threshold(-added, language)
    print(json.dumps({"least likeness": least, "most added nats": most}))


def correlation(rows, train):
    systems, measures, readers = defaultdict(list), Measures(read_corpus(train)), Readers()
    for row in rows:
        systems[row["system"]].append(row)
    found = defaultdict(list)
    for name, own in systems.items():
        sources, wanted, texts = ([r[key] for r in own] for key in ("source", "wanted", "text"))
        row = score_rewrites(texts, Task(sources, wanted, []), measures, readers)
        scores = {measure: row[measure].value for measure in row}
        scores["usable"] = 100 * np.mean([r["marks"] == "111" for r in own])
        print(json.dumps({"system": name} | {m: round(s, 1) for m, s in scores.items()}))
        for measure, score in scores.items():
            found[measure].append(score)
    usable = ranks(found.pop("usable"))
    print(json.dumps({m: round(np.corrcoef(ranks(s), usable)[0, 1], 2) for m, s in found.items()}))


if __name__ == "__main__":
    arguments = parser(__doc__, minutes=None)
    arguments.add_argument("marks", type=Path, help="a TSV: system, source, wanted, text, marks")
    arguments.add_argument("--fit", action="store_true", help="set thresholds, on dev lines")
    args = arguments.parse_args()
    with args.marks.open(encoding="utf-8", newline="") as file:
        marked = list(csv.DictReader(file, delimiter="\t"))
    if args.fit:
        thresholds(marked)
    else:
        correlation(marked, args.data / "yelp/train")
