"""Fit the weights of the ranker that needs no model, by `--fit` on a file of marked candidates.

With DATA instead, it writes dev candidates to be read, and `--marks` joins them to their marks.
"""

import argparse
import csv
import json
from collections import defaultdict
from pathlib import Path

import torch
from rewriting import JOBS, arguments_of
from runs import read, trained, write

from penblend.checks.word_checks import changes
from penblend.checks.word_ranker import BY_WORDS, word_measures
from penblend.pretrained.examples import spread
from penblend.storage.config import RankerWeights

DECAY, NAMES = 0.25, list(RankerWeights.model_fields)
# Each task's data, minutes and recipe
TASKS = {"yelp": ("yelp/train", 5, "tiny"), "paradetox": ("paradetox/train.tsv", 4, "fluent")}


def sources_of(args, name):
    """Group a job's sources by the style that they should be given."""
    grouped = defaultdict(list)
    for line in spread(JOBS[name](args).lines, args.lines):
        grouped[line.to].append(line.source)
    return grouped


def candidates(args, name):
    """Each source's best five by the engine's own scores."""
    data, minutes, recipe = TASKS[name]
    model = trained(args.data / data, args.out / f"{name}-{recipe}", minutes, f"--recipe={recipe}")
    model._engine = model._engine.student()
    model._engine.record(ranker=None)
    for to, own in sources_of(args, name).items():
        for result in model.rewrite(own, to, n=5):
            source, logprobs = result.source, dict(result.choices)
            for text in logprobs:
                fault = min(changes(source, text, model._engine.config.free), default="")
                row = {"task": name, "wanted": to, "source": source, "text": text, "fault": fault}
                yield row | word_measures(source, text, logprobs)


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
    measures = [torch.tensor([[r.get(n, 0) for n in NAMES] for r in own]) for own in sound]
    usable = [torch.tensor([row["usable"] for row in own]) for own in sound]
    gaps = [(m[u, None] - m[~u]).flatten(0, 1) for m, u in zip(measures, usable, strict=True)]
    shares = torch.cat([torch.ones(len(own)) / len(own) for own in gaps])
    weights = regression(torch.cat(gaps), torch.ones(len(shares)), shares, DECAY)
    odds = torch.cat(measures) @ weights
    inputs = torch.stack([odds, torch.ones_like(odds)], 1)
    scale, constant = regression(inputs, torch.cat(usable).float(), None, 0).tolist()
    found = dict(zip(NAMES, (scale * weights).tolist(), strict=True))
    return found | {"constant": constant}


def first_choice(rows, weights):
    return max(rows, key=lambda row: sum(w * row.get(name, 0) for name, w in weights.items()))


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
            found[key[0]]["likeliest"].append(fields[key][0]["usable"])
            for name, own in ("refitted", weights), ("shipped", dict(BY_WORDS)):
                found[key[0]][name].append(bool(sound) and first_choice(sound, own)["usable"])
            found[key[0]]["best"].append(any(row["usable"] for row in fields[key]))
    for task, columns in found.items():
        print(task, {name: round(100 * sum(own) / len(own)) for name, own in columns.items()})
    print({name: round(weight, 2) for name, weight in fitted(fields.values()).items()})


def marked(rows, marks):
    """Give each candidate its mark."""
    with marks.open(encoding="utf-8", newline="") as file:
        table = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        usable = {(row["source"], row["text"]): row["marks"] == "111" for row in table}
    return (row | {"usable": usable[row["source"], row["text"]]} for row in rows)


def make_candidates():
    arguments = arguments_of(__doc__)
    arguments.add_argument("--marks", type=Path, help="a TSV of source, text and marks")
    args = arguments.parse_args()
    args.dev, paths = True, {name: args.out / f"{name}-candidates.jsonl" for name in TASKS}
    if args.marks:
        rows = [json.loads(line) for path in paths.values() for line in read(path)]
        write(args.out / "ranker_marks.jsonl", map(json.dumps, marked(rows, args.marks)))
        return
    for name, path in paths.items():
        with torch.inference_mode():
            write(path, map(json.dumps, candidates(args, name)))


if __name__ == "__main__":
    fitting = argparse.ArgumentParser(add_help=False)
    fitting.add_argument("--fit", type=Path)
    if path := fitting.parse_known_args()[0].fit:
        report(map(json.loads, read(path)))
    else:
        make_candidates()
