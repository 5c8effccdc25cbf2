"""Train on pretrained bases, and write outputs to score."""

import json

from runs import paired_task, parser, thinned, trained, training_pairs, write, yelp_sources

SIMPLER = {"length": 0.85, "new": 0.15}  # chosen on turkcorpus's valid set


def on_base(args, data, name, usual):
    base = args.base or usual
    folder = args.out / f"{name}-{base.rpartition('/')[2]}"
    return trained(data, folder, args.minutes, f"--base={base}"), folder


def write_rewrites(folder, results):
    write(folder.with_name(f"{folder.name}.txt"), (result.text for result in results))
    share = sum(result.status == "rewritten" for result in results) / len(results)
    print(json.dumps({"outputs": folder.name, "rewritten": round(100 * share, 1)}))


def rewrite_yelp(args, data, name):
    model, folder = on_base(args, data, name, "facebook/bart-base")
    wanted = yelp_sources(args.data, args.dev).items()
    write_rewrites(folder, [r for to, own in wanted for r in model.rewrite(own, to)])


def yelp(args):
    rewrite_yelp(args, args.data / "yelp/train", "yelp")


def yelp_2000(args):
    rewrite_yelp(
        args, thinned(args.data / "yelp/train", args.out / "yelp-2000", count=2000), "yelp-2000"
    )


def wikisimple(args):
    pairs = training_pairs(args.data, "wikisimple", args.out)
    model, folder = on_base(args, pairs, "wikisimple", "facebook/bart-base")
    sources = paired_task(args.data, "wikisimple", args.dev).sources
    write_rewrites(folder, model.rewrite(sources, controls=SIMPLER))


def mnli(args):
    model, folder = on_base(args, args.data / "mnli/train", "mnli", "distilbert/distilgpt2")
    for style in model.styles:
        write(folder / f"{style}.txt", model.generate(args.pool, style=style, seed=0))


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (yelp, yelp_2000, wikisimple, mnli)}
    arguments = parser(__doc__, minutes=15)
    arguments.add_argument("--only", nargs="+", choices=tasks, default=list(tasks))
    arguments.add_argument("--base", help="in place of the recommended one")
    arguments.add_argument("--dev", action="store_true", help="rewrite the tuning set")
    arguments.add_argument("--pool", type=int, default=500)
    args = arguments.parse_args()
    for name in args.only:
        tasks[name](args)
