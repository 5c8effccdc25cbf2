"""Write the four styles of open_styles with fluent or prompted, to score and to read."""

import json
import math
import time
from itertools import combinations

from runs import parser, thinned, trained, write

import penblend

EXAMPLES = 12


def written(model, folder, targets, pool, share, **options):
    for styles in targets:
        started, blend = time.monotonic(), dict.fromkeys(styles, 1 - share) | {styles[0]: share}
        samples = model.generate(pool, blend=blend, seed=0, **options)
        write(folder / f"{'+'.join(styles)}.txt", samples)
        print(json.dumps({"styles": styles, "seconds": round(time.monotonic() - started)}))


if __name__ == "__main__":
    arguments = parser(__doc__, minutes=15)
    arguments.add_argument("--recipe", choices=["fluent", "prompted"], default="fluent")
    arguments.add_argument("--styles", type=int, nargs="+", default=[1, 2], help="in a sample")
    arguments.add_argument("--pool", type=int, default=200)
    arguments.add_argument("--share", type=float, default=0.5, help="of a pair's first style")
    arguments.add_argument("--sentences", type=int, default=1)
    arguments.add_argument("--raw", action="store_true")
    arguments.add_argument("--fixed", action="store_true", help="each style's mean, for its draws")
    args = arguments.parse_args()
    train, stem = args.data / "open_styles/train", args.out / f"open_styles-{args.recipe}"
    if args.recipe == "prompted":
        few = thinned(train, args.out / "open_styles-few", count=EXAMPLES)
        model = penblend.train(few, recipe="prompted")
    else:
        model = trained(train, stem, args.minutes)
    if args.fixed:
        for gaussian in model._engine._styled.prefix.prior.gaussians:
            gaussian.data[1] = -math.inf  # its log deviation
    name = f"{stem.name}-{args.sentences}-{args.share}" + "-raw" * args.raw + "-fixed" * args.fixed
    options = {"raw": args.raw, "sentences": args.sentences}
    for count in args.styles:
        targets = combinations(model.styles, count)
        written(model, stem.with_name(name), targets, args.pool, args.share, **options)
