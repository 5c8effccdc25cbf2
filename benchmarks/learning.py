"""How fast the papers' LSTMs learn to reconstruct, as their recipes stand and with plain AdamW."""

import json

import matplotlib.pyplot as plt
from runs import parser, read, trained

DATA = {"dae": "yelp/train", "wae": "mnli/train", "gmm-wae": "mnli/train"}
PLAIN = ["optimiser=adamw", "memory=0", "embedding_pace=1", "copying=false"]
PLAIN_RATE = {"dae": 0.002, "wae": 0.006, "gmm-wae": 0.006}  # AdamW wants higher ones

arguments = parser(__doc__, minutes=3)
arguments.add_argument("--only", nargs="+", choices=DATA, default=list(DATA))
args = arguments.parse_args()
_, panels = plt.subplots(1, len(args.only), figsize=(10, 3.2), layout="constrained", squeeze=False)
for axes, recipe in zip(panels[0], args.only, strict=True):
    plain = [*PLAIN, f"learning_rate={PLAIN_RATE[recipe]}"]
    for way, settings in ("recipe", []), ("plain", plain):
        name = f"learning-{recipe}-{way}"
        flags = (f"--set={s}" for s in [*settings, f"checkpoint_seconds={10 * args.minutes}"])
        trained(
            args.data / DATA[recipe], args.out / name, args.minutes, f"--recipe={recipe}", *flags
        )
        metrics = read(args.out / f"{name}-{args.minutes:g}min/metrics.jsonl")
        steps, bleus = (
            [json.loads(m)[key] for m in metrics] for key in ("step", "reconstruction_bleu")
        )
        print(json.dumps({"model": name, "steps": steps[-1], "bleu": bleus[-1]}), flush=True)
        axes.plot(steps, bleus, marker=".", label=way)
    axes.set(title=recipe, xlabel="Steps", ylabel="Held-out reconstruction BLEU", ylim=0)
    axes.legend()
plt.savefig(args.out / "learning.png", dpi=80)
