"""Train on pretrained bases, and write outputs to score."""

from runs import parser, thinned, trained, write, yelp_sources


def on_base(args, data, name, usual):
    base = args.base or usual
    folder = args.out / f"{name}-{base.rpartition('/')[2]}"
    return trained(data, folder, args.minutes, f"--base={base}"), folder


def rewrite_yelp(args, data, name):
    model, folder = on_base(args, data, name, "facebook/bart-base")
    wanted = yelp_sources(args.data, args.dev).items()
    write(
        folder.with_name(f"{folder.name}.txt"),
        (r.text for to, own in wanted for r in model.rewrite(own, to)),
    )


def yelp(args):
    rewrite_yelp(args, args.data / "yelp/train", "yelp")


def yelp_2000(args):
    rewrite_yelp(
        args, thinned(args.data / "yelp/train", args.out / "yelp-2000", count=2000), "yelp-2000"
    )


def mnli(args):
    model, folder = on_base(args, args.data / "mnli/train", "mnli", "distilbert/distilgpt2")
    for style in model.styles:
        write(folder / f"{style}.txt", model.generate(args.pool, style=style, seed=0))


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (yelp, yelp_2000, mnli)}
    arguments = parser(__doc__, minutes=15)
    arguments.add_argument("--only", nargs="+", choices=tasks, default=list(tasks))
    arguments.add_argument("--base", help="in place of the recommended one")
    arguments.add_argument("--dev", action="store_true", help="rewrite the tuning set")
    arguments.add_argument("--pool", type=int, default=500)
    args = arguments.parse_args()
    for name in args.only:
        tasks[name](args)
