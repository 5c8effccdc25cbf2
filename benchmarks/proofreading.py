"""Proofread sentences of which half have one error, beside the stock chat model."""

import argparse
import json
from pathlib import Path

import torch
from rewriting import OWN_LINES, Job, Line, stock
from runs import read, write

import penblend
from penblend.inference.downloads import CHAT_MODEL, pinned
from penblend.inference.local import LocalBackend

ASK = "correct its spelling, grammar and punctuation, and change nothing else"


def figures(rows, texts):
    """Count a line only if it equals the right one, letter for letter."""
    found = {"mended": [], "untouched": []}
    for (source, right), text in zip(rows, texts, strict=True):
        found["untouched" if source == right else "mended"].append(text == right)
    return {name: round(100 * sum(own) / len(own)) for name, own in found.items()}


@torch.inference_mode()
def proofread(sources):
    model = penblend.train([], describe={"any": ASK})
    model._engine.backend = backend = LocalBackend(pinned(CHAT_MODEL))
    results, asked = model.rewrite(sources, proofread=True), [Line(text, ASK) for text in sources]
    return {"ours": [r.text for r in results], "stock": stock(backend, Job([], asked), asked)}


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--out", type=Path, default=Path("runs"))
    arguments.add_argument("--dev", action="store_true", help="proofread the tuning lines")
    arguments.add_argument("--score", type=Path, help="only score this file of another system's")
    args = arguments.parse_args()
    name = f"{'dev_' * args.dev}proofreading"
    rows = [line.split("\t") for line in read(OWN_LINES / f"{name}.tsv")[1:]]
    sources = [source for source, _ in rows]
    systems = {args.score.stem: read(args.score)} if args.score else proofread(sources)
    for system, texts in systems.items():
        print(json.dumps({"system": system, **figures(rows, texts)}))
        write(args.out / name / f"{system}.txt", texts)
    write(args.out / name / "sources.txt", sources)
