"""Emb2Emb on pairs: the mappings, the adversarial term, and Seq2Seq in quality and time."""

import numpy as np
from runs import StepClock, mapped, paired_task, parser, trained, training_pairs, unlabelled, write
from scoring import picked, show

import penblend
from penblend.corpus.reading import read_corpus
from penblend.text.metrics.bleu import bleu, bleu_counts
from penblend.text.metrics.intervals import bootstrap
from penblend.text.metrics.sari import corpus_sari, sari_counts
from penblend.text.metrics.words import words

STRENGTHS = 1, 1.2, 1.4, 1.6, 1.8
LEAST_BLEU = {"kjv_web": 50, "wikisimple": 65}  # on the dev set, for the strength to be chosen
BATCH_TOKENS, BATCH_PAIRS = 1024, 128


def scores(texts, task):
    sources, outputs = ([words(text) for text in side] for side in (task.sources, texts))
    references = [[words(text) for text in group] for group in zip(*task.references, strict=True)]
    items = list(zip(sources, outputs, references, strict=True))
    random = np.random.default_rng(0)
    row = {
        "ref_bleu": bootstrap([bleu_counts(o, r) for _, o, r in items], bleu, random),
        "sari": bootstrap([sari_counts(*item) for item in items], corpus_sari, random),
    }
    return picked(row, row)


class Study:
    def __init__(self, args, name):
        self.args, self.name, self.out = args, name, args.out / f"{name}-maps"
        self.pairs = training_pairs(args.data, name, args.out)
        self.dev, self.test = (paired_task(args.data, name, dev) for dev in (True, False))
        self.rows = {"copy the input": scores(self.test.sources, self.test)}

    def autoencoder(self, recipe, minutes):
        text = unlabelled(self.pairs, self.args.out / f"{self.name}-text.txt")
        folder = self.args.out / f"{self.name}-{recipe}"
        return trained(text, folder, minutes, "--lines=single", f"--recipe={recipe}")

    def record(self, row, model, pass_seconds, **options):
        texts = [r.text for r in model.rewrite(self.test.sources, plain=True, **options)]
        write(self.out / f"{row}.txt", texts)
        self.rows[row] = scores(texts, self.test) | {"seconds a pass": pass_seconds}
        self.rows[row]["strength"] = options.get("strength", 1)

    def steps_a_pass(self, model, side):
        texts = read_corpus(self.pairs).texts[side]
        return (
            sum(len(row) + 1 for row in model._engine.parts.tokenizer.encode(texts)) / BATCH_TOKENS
        )

    def mapping(self, row, model, tuned=False, **settings):
        mapped(model, self.out, self.pairs, row, self.args.minutes, **settings)
        if model._mappings[row]._config.settings.slotwise:
            steps = self.steps_a_pass(model, "source")
        else:
            steps = len(read_corpus(self.pairs)) / 2 / BATCH_PAIRS

        def merit(strength):
            results = model.rewrite(self.dev.sources, mapping=row, strength=strength, plain=True)
            found = scores([result.text for result in results], self.dev)
            return min(found["ref_bleu"]["value"], LEAST_BLEU[self.name]), found["sari"]["value"]

        seconds = steps * StepClock.saved(self.out / row)
        self.record(row, model, seconds, mapping=row)
        if tuned:
            strength = max(STRENGTHS, key=merit)
            self.record(f"{row}-tuned", model, seconds, mapping=row, strength=strength)

    def seq2seq(self, row, **options):
        if not (folder := self.out / row).exists():
            clock = StepClock()
            penblend.train(
                self.pairs, minutes=self.args.minutes, output=folder, on_progress=clock, **options
            )
            clock.save(folder)
        model = penblend.load(folder)
        self.record(row, model, self.steps_a_pass(model, "target") * StepClock.saved(folder))


def kjv_web(args):
    study = Study(args, "kjv_web")
    slots = study.autoencoder("slots", args.slots_minutes)
    study.mapping("slots-offsetnet", slots, tuned=True)
    study.mapping("slots-adversary", slots, adversarial=0.032)
    for kind in "resnet", "mlp":
        study.mapping(f"slots-{kind}", slots, kind=kind)
    study.mapping("slots-whole-vector", slots, slotwise=False)
    study.seq2seq("slots-seq2seq", recipe="tiny", init=slots)
    dae = study.autoencoder("dae", args.dae_minutes)
    study.mapping("dae-offsetnet", dae)
    study.mapping("dae-no-adversary", dae, adversarial=0)
    study.seq2seq("dae-seq2seq-scratch", recipe="seq2seq")
    study.seq2seq("dae-seq2seq", recipe="seq2seq", init=dae)
    study.seq2seq("dae-seq2seq-mlp", recipe="seq2seq-mlp", init=dae)
    study.mapping("dae-seq2seq-frozen", dae, loss="tokens")
    show("King James to modern English", study.rows)


def wikisimple(args):
    study = Study(args, "wikisimple")
    study.mapping("slots-offsetnet", study.autoencoder("slots", args.slots_minutes), tuned=True)
    show("Simplifying turkcorpus", study.rows)


if __name__ == "__main__":
    tasks = {task.__name__: task for task in (kjv_web, wikisimple)}
    arguments = parser(__doc__, minutes=5)
    arguments.add_argument("--only", nargs="+", choices=tasks, default=list(tasks))
    arguments.add_argument("--slots-minutes", type=float, default=5)
    arguments.add_argument("--dae-minutes", type=float, default=60)
    args = arguments.parse_args()
    for name in args.only:
        tasks[name](args)
