"""Emb2Emb on yelp: three autoencoders, the mappings, the adversarial term, FGIM, few labels."""

import sys
from difflib import SequenceMatcher

import matplotlib.pyplot as plt
from runs import mapped, parser, read, thinned, trained, unlabelled, write, yelp_sources
from scoring import fitted_measures, picked, show

from penblend.evaluation.rewrites import Task, score_rewrites
from penblend.text.metrics.bleu import corpus_bleu
from penblend.text.metrics.words import bare_words, words

MEASURES = "acc", "source_bleu", "ppl"
# Each mapping's strength is the one that gives about this source BLEU on the dev set.
KEPT = {"tiny": 60, "tenth": 60, "dae": 24, "bottleneck": 47}
# Accuracy is also read at this source BLEU on the test set. No judge helps to find that point.
COMPARED_AT = {"dae": 22, "bottleneck": 45}
TUNED = {"dae": {"classifier_noise": 0.25}}  # on the dev set
CURVE = 0, 0.5, 0.75, 1, 1.25, 1.5

arguments = parser(__doc__, minutes=10)
arguments.add_argument("--only", nargs="+", choices=KEPT, default=list(KEPT))
arguments.add_argument("--vector-minutes", type=float, default=60, help="for dae and bottleneck")
arguments.add_argument("--short-minutes", type=float, default=5, help="for tenth")
arguments.add_argument("--map-minutes", type=float, default=5, help="at most")
args = arguments.parse_args()
train = args.data / "yelp/train"
labelled = thinned(train, args.out / "yelp-15000", count=15_000)
dev, test = yelp_sources(args.data, dev=True), yelp_sources(args.data, dev=False)
task = Task([t for group in test.values() for t in group], [s for s in test for _ in test[s]], [])
half_of_dev = {to: group[::2] for to, group in dev.items()}
measures = fitted_measures(train)
rows, curves = {}, {}


def rewritten(model, sources, **options):
    return [
        r.text
        for to, group in sources.items()
        for r in model.rewrite(group, to, plain=True, **options)
    ]


def scored(texts):
    return picked(score_rewrites(texts, task, measures), MEASURES)


def strength_keeping(kept, model, mapping, texts):
    low, high, sources = 0, 8, [words(text) for group in texts.values() for text in group]
    for _ in range(8):
        strength = (low + high) / 2
        outputs = map(words, rewritten(model, texts, mapping=mapping, strength=strength))
        low, high = (
            (strength, high) if corpus_bleu(list(outputs), sources) >= kept else (low, strength)
        )
    return low


def study(space, model, name, data=labelled, fgim=False, curve=False, **settings):
    def row(suffix, strength, fgim=None):
        texts = rewritten(model, test, mapping=name, strength=strength, fgim=fgim)
        write(args.out / f"yelp-maps/{space}-{name}{suffix}.txt", texts)
        rows[f"{space}, {name}{suffix}"] = {"strength": strength, **scored(texts)}

    mapped(model, args.out / f"yelp-maps/{space}", data, name, args.map_minutes, **settings)
    strength = strength_keeping(KEPT[space.split("-")[0]], model, name, half_of_dev)
    row("", strength)
    if fgim:
        row("-fgim", strength, "classifier")
        row("-fgim-full", strength, "full")
    if curve and space in COMPARED_AT:
        row("-matched", strength_keeping(COMPARED_AT[space], model, name, test))
    print(f"{space}, {name}", file=sys.stderr)
    if curve:
        outputs = (rewritten(model, test, mapping=name, strength=strength * k) for k in CURVE)
        curves[f"{space}, {name}"] = list(map(scored, outputs))


def plot():
    def xy(points):
        return ([point[measure]["value"] for point in points] for measure in ("source_bleu", "acc"))

    published = [p for p in (args.data / "yelp/outputs").glob("*.txt") if "Baseline" not in p.name]
    _, axes = plt.subplots(figsize=(7, 4.5), layout="constrained")
    axes.scatter(
        *xy([scored(read(p)) for p in published]), c="grey", s=14, label="published systems"
    )
    for name, points in curves.items():
        axes.plot(*xy(points), marker=".", label=name)
    axes.set(xlabel="source BLEU", ylabel="accuracy, %")
    axes.legend()
    plt.savefig(args.out / "trade-off.png", dpi=100)


def over_tiny():
    model = trained(train, args.out / "yelp", args.minutes, "--recipe=tiny")
    study("tiny", model, "mean-offset", kind="mean-offset", curve=True)
    study("tiny", model, "offsetnet", fgim=True, curve=True)


def is_unlike(middle, end):
    """Whether a third of the middle's words cannot be found, in order, in the end."""
    new, old = bare_words(middle), bare_words(end)
    shared = sum(block.size for block in SequenceMatcher(None, new, old).get_matching_blocks())
    return shared <= 2 / 3 * len(new)


def midpoints(recipe, model):
    """Half way between test sentences: on `interpolate`'s walk, and at their vectors' mean."""
    firsts, lasts = task.sources[:500:5], task.sources[500::5]
    for name, middles in {
        "walk": [model.interpolate(*ends, steps=3)[1] for ends in zip(firsts, lasts, strict=True)],
        "mean": model.decode((model.encode(firsts) + model.encode(lasts)) / 2),
    }.items():
        lines = (
            f"{first}\t{middle}\t{last}\t{is_unlike(middle, first) and is_unlike(middle, last):d}"
            for first, middle, last in zip(firsts, middles, lasts, strict=True)
        )
        write(args.out / f"yelp-maps/{recipe}-{name}.tsv", lines)


def over_one_vector(recipe):
    model = trained(train, args.out / f"yelp-{recipe}", args.vector_minutes, f"--recipe={recipe}")
    write(args.out / f"yelp-maps/{recipe}-same.txt", same := model.reconstruct(task.sources))
    rows[f"{recipe}, reconstruction"] = scored(same)
    if recipe == "bottleneck":
        midpoints(recipe, model)
    tuned = TUNED.get(recipe, {})
    study(recipe, model, "offsetnet", fgim=True, curve=True, **tuned)
    study(recipe, model, "no-adversary", adversarial=0, **tuned)
    for kind in "resnet", "mlp", "mean-offset":
        study(recipe, model, kind, kind=kind, **tuned)


def over_a_tenth():
    text, minutes = unlabelled(train, args.out / "yelp-text.txt"), args.short_minutes
    trained(text, args.out / "yelp-slots", minutes, "--lines=single", "--recipe=slots")
    tenth = thinned(train, args.out / "yelp-tenth", share=0.1)
    pretrained = ["--recipe=tiny", f"--init={args.out / f'yelp-slots-{minutes:g}min'}"]
    for space, flags in ("tenth", ["--recipe=tiny"]), ("tenth-pretrained", pretrained):
        study(
            space, trained(tenth, args.out / f"yelp-{space}", minutes, *flags), "offsetnet", tenth
        )


rows["copy the input"] = scored(task.sources)
if "tiny" in args.only:
    over_tiny()
for recipe in "dae", "bottleneck":
    if recipe in args.only:
        over_one_vector(recipe)
if "tenth" in args.only:
    over_a_tenth()
show("Mappings on yelp", rows)
plot()
