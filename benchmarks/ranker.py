"""Fit the ranker's weights: write dev candidates to be read, and then `--fit` to their marks."""

import csv
import json
from collections import defaultdict
from pathlib import Path

import torch
from restyling import arguments_of, model_of, sources_of

from penblend.engines.judging.config import Weights
from penblend.rewriting.options import Options
from runs import read, write

DECAY = 0.3


def candidates(model, sources, name):
    for to, own in sources.items():
        rewriting = model._rewriting(Options(to))
        rewriting.of(own)
        rewriter = rewriting.rewriter
        fields = [
            f._replace(nats={t: n for t, n in f.nats.items() if t != f.source})
            for f in rewriter._fields.values()
        ]
        for field, found in zip(fields, rewriter._judge.measured(fields), strict=True):
            for text, (measures, fault) in found.items():
                yield {
                    "task": name,
                    "wanted": to,
                    "source": field.source,
                    "text": text,
                    "fault": fault,
                    **measures,
                }


def fitted(rows):
    measures = torch.tensor([[row[name] for name in Weights.model_fields] for row in rows])
    usable = torch.tensor([row["usable"] for row in rows]).float()
    weights = torch.zeros(measures.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        misses = torch.nn.functional.binary_cross_entropy_with_logits(
            measures @ weights, usable, reduction="sum"
        )
        (total := misses + DECAY * weights[1:].square().sum()).backward()
        return total

    optimiser.step(loss)
    return dict(zip(Weights.model_fields, weights.tolist(), strict=True))


def report(rows):
    """Each task's usable share of first choices, by weights that did not see the source."""
    fields = defaultdict(list)
    for row in rows:
        fields[row["task"], row["source"]].append(row)
    found = defaultdict(lambda: defaultdict(list))
    for fold in range(5):
        held = list(fields)[fold::5]
        weights = fitted([row for key in fields if key not in held for row in fields[key]])
        for key in held:
            sound = [row for row in fields[key] if not row["fault"]]
            odds = [sum(weight * row[name] for name, weight in weights.items()) for row in sound]
            found[key[0]]["likeliest"].append(fields[key][0]["usable"])
            found[key[0]]["ranked"].append(bool(sound) and sound[odds.index(max(odds))]["usable"])
            found[key[0]]["best"].append(any(row["usable"] for row in fields[key]))
    for task, columns in found.items():
        print(task, {name: round(100 * sum(own) / len(own)) for name, own in columns.items()})
    print({name: round(weight, 2) for name, weight in fitted(rows).items()})


if __name__ == "__main__":
    arguments = arguments_of(__doc__)
    arguments.add_argument("--fit", type=Path, metavar="MARKS", help="a TSV: source, text, marks")
    args = arguments.parse_args()
    args.dev, paths = True, {name: args.out / f"{name}-candidates.jsonl" for name in args.only}
    if args.fit:
        with args.fit.open(encoding="utf-8", newline="") as file:
            marks = {
                (r["source"], r["text"]): r["marks"] for r in csv.DictReader(file, delimiter="\t")
            }
        rows = [json.loads(line) for path in paths.values() for line in read(path)]
        report([row | {"usable": marks[row["source"], row["text"]] == "111"} for row in rows])
    else:
        for name, path in paths.items():
            with torch.inference_mode():
                write(
                    path,
                    map(json.dumps, candidates(model_of(args, name), sources_of(args, name), name)),
                )
