"""Fit mappings over the default yelp model, and write their plain rewrites for scoring."""

import json

from runs import measured, parser, trained, write, yelp_sources

import penblend

arguments = parser(__doc__, minutes=10)
arguments.add_argument("--mapping-minutes", type=float, default=1.5)
arguments.add_argument("--dev", action="store_true", help="rewrite the tuning set")
args = arguments.parse_args()
train, folder = args.data / "yelp/train", args.out / f"yelp-{args.minutes:g}min"

trained(train, args.out / "yelp", args.minutes)
for kind in "mean-offset", "offsetnet":
    if not (folder / "mappings" / kind).exists():
        flags = "--name", kind, "--kind", kind, "--minutes", args.mapping_minutes
        print(json.dumps({"mapping": kind, **measured("map", folder, train, *flags)}), flush=True)

model, sources = penblend.load(folder), yelp_sources(args.data, args.dev)
for kind, fgim in ("mean-offset", None), ("offsetnet", None), ("offsetnet", "classifier"):
    results = [
        result.text
        for to, own in sources.items()
        for result in model.rewrite(own, to, plain=True, mapping=kind, fgim=fgim)
    ]
    write(args.out / f"yelp-{kind}{'-fgim' if fgim else ''}.txt", results)
