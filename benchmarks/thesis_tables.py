"""The thesis's Tables 4.2 to 4.5.

The data is a folder with train/ and test/, or any training data with --test.
"""

from pathlib import Path

from runs import parser, trained, write
from scoring import Scored, fitted_measures, picked, show

from penblend.corpus.reading import read_corpus
from penblend.evaluation.samples import anchor_rows
from penblend.tiny.recipes import RECIPES

SINGLES = "d1", "d2", "entropy", "ppl", "acc", "new"
PAIRS = "d1", "d2", "entropy", "ppl", "jsd", "blended"

COMPARED = [
    *("gmm-wae", "gmm-vae", "separate-waes", "wae"),
    *("vae", "vae-multitask", "vae-embedding", "disentangled-vae"),
]

arguments = parser(__doc__, minutes=15)
arguments.add_argument("--long-minutes", type=float, default=60, help="for one more gmm-wae")
arguments.add_argument("--test", type=Path)
arguments.add_argument("--pool", type=int, default=5000)
arguments.add_argument("--recipes", nargs="+", choices=RECIPES, default=COMPARED)
args = arguments.parse_args()
train, test = (args.data, args.test) if args.test else (args.data / "train", args.data / "test")

measures = fitted_measures(train)
scored = {}
for recipe in args.recipes:
    folder = args.out / f"{args.data.stem}-{recipe}"
    model = trained(train, folder, args.minutes, "--recipe", recipe)
    scored[recipe] = Scored(model, measures, args.pool)
    for name, pool in scored[recipe].pools.items():
        write(args.out / f"{folder.name}-samples/{name}.txt", pool.texts)
if thesis := scored.get("gmm-wae"):
    if args.long_minutes != args.minutes:
        folder = args.out / f"{args.data.stem}-gmm-wae"
        model = trained(train, folder, args.long_minutes, "--recipe", "gmm-wae")
        thesis = Scored(model, measures, args.pool)
        scored[f"gmm-wae, {args.long_minutes:g} minutes"] = thesis
    votes = {s: thesis.votes[s] | picked(thesis.rows[s], ["jsd"]) for s in measures.train.styles}
    show("Table 4.2: the judge's votes on gmm-wae's samples, %", votes)
show("What each model learned", {name: own.learned for name, own in scored.items()})
anchors = anchor_rows(read_corpus(test).texts, args.pool, measures)
show(
    "Table 4.3: single styles",
    {recipe: own.mean(SINGLES) for recipe, own in scored.items()}
    | {name: picked(row, SINGLES) for name, row in anchors.items()},
)
show("Table 4.4: pairs", {recipe: own.mean(PAIRS, blends=True) for recipe, own in scored.items()})
if thesis:
    print("\n### Table 4.5: gmm-wae's first sample of each pool\n")
    print(*(f"{name}: {pool.texts[0]}" for name, pool in thesis.pools.items()), sep="\n")
