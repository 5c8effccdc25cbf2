"""Train tiny on three data sets and gmm-wae on mnli, and write outputs to score."""

import json
from itertools import combinations

from runs import parser, read, trained, write, yelp_sources

from penblend.text.metrics.bleu import corpus_bleu
from penblend.text.metrics.words import words

VARIED_TEMPERATURE = 0.95


def yelp(args):
    model = trained(args.data / "yelp/train", args.out / "yelp", args.minutes, "--recipe=tiny")
    wanted = yelp_sources(args.data, args.dev)
    sources = [text for own in wanted.values() for text in own]
    bleu = corpus_bleu(list(map(words, model.reconstruct(sources))), list(map(words, sources)))
    print(json.dumps({"yelp reconstruction BLEU": round(bleu, 2)}))
    for name, plain in ("default", False), ("plain", True):
        results = [r for to, own in wanted.items() for r in model.rewrite(own, to, plain=plain)]
        write(args.out / f"yelp-{name}.txt", (result.text for result in results))


def write_pools(model, folder, pool, raw=False):
    for styles in [*zip(model.styles), *combinations(model.styles, 2)]:
        samples = model.generate(pool, blend=dict.fromkeys(styles, 1), seed=0, raw=raw)
        write(folder / f"{'+'.join(styles)}.txt", samples)


def gmm_wae(args):
    train, folder = args.data / "mnli/train", args.out / "mnli-gmm-wae"
    model = trained(train, folder, args.minutes, "--recipe=gmm-wae")
    write_pools(model, args.out / "gmm-wae-samples", args.pool, raw=True)


def mnli(args):
    model = trained(args.data / "mnli/train", args.out / "mnli-tiny", args.minutes, "--recipe=tiny")
    write_pools(model, args.out / "mnli-samples", args.pool)
    write_pools(model, args.out / "mnli-raw", args.pool, raw=True)
    for style in model.styles:
        samples = model.generate(args.pool, style=style, seed=0, temperature=VARIED_TEMPERATURE)
        write(args.out / "mnli-varied" / f"{style}.txt", samples)
    draws = model.generate(200, seed=0, temperature=0, raw=True)
    print(json.dumps({"different sentences from 200 greedy draws": len(set(draws))}))


def kjv_web(args):
    data = args.data / "kjv_web"
    model = trained(data / "train.tsv", args.out / "kjv_web", args.minutes, "--recipe=tiny")
    rows = read(data / ("valid.tsv" if args.dev else "test.tsv"))[1:]
    results = model.rewrite([row.split("\t")[0] for row in rows])
    write(args.out / "kjv_web.txt", (result.text for result in results))


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (yelp, mnli, kjv_web, gmm_wae)}
    arguments = parser(__doc__, minutes=10)
    arguments.add_argument("--only", nargs="+", choices=tasks, default=list(tasks))
    arguments.add_argument("--dev", action="store_true", help="rewrite the tuning sets")
    arguments.add_argument("--pool", type=int, default=5000)
    args = arguments.parse_args()
    for name in args.only:
        tasks[name](args)
