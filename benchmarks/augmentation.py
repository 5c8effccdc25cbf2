"""Whether generated sentences help a classifier that has only 200 real ones a style."""

import numpy as np
from runs import parser, thinned, trained
from scoring import show

from penblend.corpus.corpus import Corpus
from penblend.corpus.reading import read_corpus
from penblend.evaluation.judge import fit_judge

REAL, TIMES = 200, 4


def accuracy(texts, test, seed):
    judge, _ = fit_judge(Corpus(texts), seed)
    groups = enumerate(test.texts.values())
    return np.mean([np.mean(judge.probabilities(own).argmax(1) == n) for n, own in groups])


def main(args):
    train, test = args.data / "mnli/train", read_corpus(args.data / "mnli/test")
    few = thinned(train, args.out / "mnli-few", count=REAL)
    model = trained(few, args.out / "mnli-few", args.minutes, "--base=distilbert/distilgpt2")
    real = {style: list(own) for style, own in read_corpus(few).texts.items()}
    sets = {
        "real": real,
        "oversampled": {style: own * TIMES for style, own in real.items()},
        "with generated": {
            style: own + model.generate(REAL * (TIMES - 1), style=style, seed=0)
            for style, own in real.items()
        },
        "with more real": read_corpus(
            thinned(train, args.out / "mnli-more", count=REAL * TIMES)
        ).texts,
    }
    rows = {
        name: {f"seed {seed}": round(100 * accuracy(texts, test, seed), 1) for seed in range(3)}
        for name, texts in sets.items()
    }
    show("The accuracy of penblend's CNN on the test set", rows)


if __name__ == "__main__":
    main(parser(__doc__, minutes=2).parse_args())
