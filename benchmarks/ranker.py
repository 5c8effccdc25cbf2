"""Fit the ranker's weights: write dev candidates to be read, and then `--fit` to their marks."""

import csv
import json
from collections import defaultdict
from pathlib import Path

import torch
from restyling import arguments_of, model_of, sources_of
from runs import read, write

from penblend.engines.judging.config import Weights
from penblend.rewriting.options import Options

DECAY = 0.25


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


def regression(inputs, wanted, shares, decay):
    weights = torch.zeros(inputs.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights], max_iter=300, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        misses = torch.nn.functional.binary_cross_entropy_with_logits(
            inputs @ weights, wanted, shares, reduction="sum"
        )
        (total := misses + decay * weights.square().sum()).backward()
        return total

    optimiser.step(loss)
    return weights.detach()


def fitted(fields):
    """Candidates are compared within a source, or the weights would learn which sources are easy.

    The result is then scaled and shifted, so that a score is a chance.
    """
    sound = [[row for row in rows if not row["fault"]] for rows in fields]
    sound = list(filter(None, sound))
    measures = [torch.tensor([[r[n] for n in Weights.model_fields] for r in own]) for own in sound]
    usable = [torch.tensor([row["usable"] for row in own]) for own in sound]
    gaps = [(m[u, None] - m[~u]).flatten(0, 1) for m, u in zip(measures, usable, strict=True)]
    shares = torch.cat([torch.ones(len(own)) / len(own) for own in gaps])
    weights = regression(torch.cat(gaps), torch.ones(len(shares)), shares, DECAY)
    odds = torch.cat(measures) @ weights
    inputs = torch.stack([odds, torch.ones_like(odds)], 1)
    scale, constant = regression(inputs, torch.cat(usable).float(), None, 0).tolist()
    found = dict(zip(Weights.model_fields, (scale * weights).tolist(), strict=True))
    return found | {"constant": constant}


def report(rows):
    """Each task's usable share of first choices, by weights that did not see the source."""
    fields = defaultdict(list)
    for row in rows:
        fields[row["task"], row["source"]].append(row)
    found = defaultdict(lambda: defaultdict(list))
    for fold in range(5):
        held = list(fields)[fold::5]
        weights = fitted(fields[key] for key in fields if key not in held)
        for key in held:
            sound = [row for row in fields[key] if not row["fault"]]
            odds = [sum(weight * row[name] for name, weight in weights.items()) for row in sound]
            found[key[0]]["likeliest"].append(fields[key][0]["usable"])
            found[key[0]]["ranked"].append(bool(sound) and sound[odds.index(max(odds))]["usable"])
            found[key[0]]["best"].append(any(row["usable"] for row in fields[key]))
    for task, columns in found.items():
        print(task, {name: round(100 * sum(own) / len(own)) for name, own in columns.items()})
    print({name: round(weight, 2) for name, weight in fitted(fields.values()).items()})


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
