"""Rewrite a draw of the suite from its descriptions alone, beside the stock chat model.

It writes the aligned files sources, asks, ours, stock, statuses and reasons, to be read. With
`--marks`, a file with the three digits of each of our lines, it gives the figures of the status.
"""

import json
import time
from collections import Counter
from itertools import groupby
from pathlib import Path

import torch
from rewriting import Job, Line, stock
from runs import parser, read, write
from suite import STYLES, suite

import penblend
from penblend.inference.downloads import CHAT_MODEL, pinned
from penblend.inference.local import LocalBackend

WARMING = "Tom says that it is ready."


def rewrite(args, folder):
    model = penblend.train([], describe=dict(zip(STYLES, STYLES, strict=True)))
    model._engine.backend = backend = LocalBackend(pinned(CHAT_MODEL))
    model.rewrite(
        [WARMING, "Tom"], model.styles[0]
    )  # every model is loaded before the clock starts
    lines, results, stocks, seconds = suite(args.data, args.draw), [], [], Counter()
    for style, group in groupby(lines, key=lambda line: line.style):
        asked = [Line(line.source, f"say it in {style}") for line in group]
        began = time.monotonic()
        results += model.rewrite([line.source for line in asked], style)
        middle = time.monotonic()
        stocks += stock(backend, Job([], asked), asked)
        seconds.update(ours=middle - began, stock=time.monotonic() - middle)
        print(style, dict(Counter(result.status for result in results)), dict(seconds), flush=True)
    columns = {
        "sources": [line.source for line in lines],
        "asks": [f"say it in {line.style}" for line in lines],
        "ours": [result.text for result in results],
        "stock": stocks,
        "statuses": [result.status for result in results],
        "reasons": [result.reason for result in results],
    }
    for name, texts in columns.items():
        write(folder / f"{name}.txt", texts)
    print(json.dumps({"time over stock's": round(seconds["ours"] / seconds["stock"], 2)}))


def status_figures(statuses, marks):
    for status in "rewritten", "review", "unchanged":
        found = [mark for given, mark in zip(statuses, marks, strict=True) if given == status]
        counts = {"content": sum(mark[1] == "1" for mark in found), "usable": found.count("111")}
        shares = {name: round(100 * count / max(len(found), 1)) for name, count in counts.items()}
        print(
            json.dumps({"status": status, "share": round(100 * len(found) / len(marks)), **shares})
        )


if __name__ == "__main__":
    arguments = parser(__doc__, minutes=None)
    arguments.add_argument("--draw", type=int, choices=range(3), default=0, help="0 is for tuning")
    arguments.add_argument("--marks", type=Path)
    arguments.add_argument("--statuses", type=Path, help="another benchmark's, for --marks")
    args = arguments.parse_args()
    folder = args.out / f"described-{args.draw}"
    if args.marks:
        status_figures(read(args.statuses or folder / "statuses.txt"), read(args.marks))
    else:
        with torch.inference_mode():
            rewrite(args, folder)
