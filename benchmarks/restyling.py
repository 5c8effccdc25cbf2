"""Rewriting from labels or a dozen examples: train, and write each task's rewrites to be read."""

import json
import time
from pathlib import Path

from runs import paired_task, parser, read, thinned, trained, write, yelp_sources

MINUTES = {"yelp": 30, "yelp_1000": 20, "open_styles": 30, "paradetox": 1}


def model_of(args, name):
    data, recipe = args.data / name / "train", "fluent"
    if name == "yelp_1000":
        data = thinned(args.data / "yelp/train", args.out / name, count=1000)
    if name == "paradetox":
        header, *pairs = read(args.data / name / "train.tsv")
        data, recipe = args.out / "ten-pairs.tsv", "prompted"
        write(data, [header, *pairs[:: len(pairs) // 10][:10]])
    minutes = args.minutes or MINUTES[name]
    return trained(data, args.out / f"{name}-restyling", minutes, f"--recipe={recipe}")


def sources_of(args, name):
    """About 100 sentences, by the style that they should be given."""
    if name == "paradetox":
        sources = paired_task(args.data, name, args.dev).sources
        return {"target": sources[:: len(sources) // 100]}
    if name == "open_styles":
        everyday = read(args.everyday)
        return {
            "bible": everyday[: len(everyday) // 2],
            "shakespeare": everyday[len(everyday) // 2 :],
        }
    return {style: own[5::10] for style, own in yelp_sources(args.data, args.dev).items()}


def arguments_of(description):
    arguments = parser(description, minutes=None)
    arguments.add_argument("--only", nargs="+", choices=MINUTES, default=list(MINUTES))
    arguments.add_argument("--everyday", type=Path, help="plain sentences, for open_styles")
    arguments.add_argument("--dev", action="store_true", help="rewrite the tuning set")
    return arguments


if __name__ == "__main__":
    args = arguments_of(__doc__).parse_args()
    for name in args.only:
        model, sources = model_of(args, name), sources_of(args, name)
        model.rewrite("It opens its models.", next(iter(sources)))
        began = time.monotonic()
        results = [result for to, own in sources.items() for result in model.rewrite(own, to)]
        pace = len(results) / (time.monotonic() - began)
        stem = f"{name}-{'dev' if args.dev else 'test'}"
        write(args.out / f"{stem}.txt", (result.text for result in results))
        write(args.out / f"{stem}-sources.txt", (result.source for result in results))
        share = 100 * sum(result.status == "rewritten" for result in results) / len(results)
        print(
            json.dumps({"outputs": stem, "rewritten": share, "a_second": round(pace, 2)}),
            flush=True,
        )
