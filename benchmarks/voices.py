"""Measure `check` from 12 examples a style, on lines and on paragraphs of three lines."""

import json
import time
from functools import cache
from itertools import permutations
from pathlib import Path
from random import Random
from statistics import fmean

import torch
from runs import parser, read

from penblend.checks.style_encoder import StyleEncoder
from penblend.pretrained import voices

EXAMPLES, TEXTS, DRAWS = 12, 60, 5


def style_sets(data):
    """Give each set's styles, as lines to take examples from and other lines to test."""
    for name in "open_styles", "support", "formality", "politeness":
        files = sorted((data / name / "train").iterdir())
        yield name, [(read(file), read(data / name / "test" / file.name)) for file in files]
    for name in "paradetox", "kjv_web":
        parts = [read(data / name / f"{part}.tsv")[1:] for part in ("train", "test")]
        yield name, [[[row.split("\t")[n] for row in rows] for rows in parts] for n in (0, 1)]
    written = {}
    for row in read(Path(__file__).with_name("lines") / "voices.tsv")[1:]:
        written.setdefault(*row.split("\t")[:1], []).append(row.split("\t")[1])
    yield "written voices", [(own[:21], own[21:]) for own in [*written.values()][4:]]


def share_right(styles):
    """Give the % that get their own style, of those that are long enough to be told."""
    random, found = Random(0), {}
    pools = [random.sample(lines, min(len(lines), TEXTS)) for lines, _ in styles]
    tests = [random.sample(lines, min(len(lines), TEXTS)) for _, lines in styles]
    for own, other in list(permutations(range(len(styles)), 2)) * DRAWS:
        examples = {
            name: random.sample(pools[n], EXAMPLES) for name, n in [("a", own), ("b", other)]
        }
        two, one = voices.Voices(examples, "cpu"), voices.Voices({"a": examples["a"]}, "cpu")
        paragraphs = list(map(" ".join, zip(*[iter(tests[own])] * 3, strict=False)))
        for name, judge, texts, wanted in [
            ("lines", two, tests[own], "a"),
            ("paragraphs", two, paragraphs, "a"),
            ("one style, its own", one, tests[own], "a"),
            ("one style, another's", one, tests[other], voices.OTHER),
        ]:
            right = [voice.style == wanted for voice in judge(texts) if voice.style]
            found.setdefault(name, []).append(fmean(right))
    return {name: round(100 * fmean(shares)) for name, shares in found.items()}


if __name__ == "__main__":
    args, encoder = parser(__doc__, minutes=None).parse_args(), StyleEncoder()
    lines, began = read(args.data / "formality/test/formal.txt")[:200], time.monotonic()
    encoder(lines)
    print(json.dumps({"sentences a second": round(len(lines) / (time.monotonic() - began))}))
    point = cache(lambda text: encoder([text])[0])  # so that each draw costs no more encoding
    voices.StyleEncoder = lambda _: lambda texts: torch.stack(list(map(point, texts)))
    for name, styles in style_sets(args.data):
        print(json.dumps({"set": name, **share_right(styles)}), flush=True)
