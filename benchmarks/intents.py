"""Add rows to banking77 with `augment`, and see what they do to a probe on another encoder."""

import json

import torch
from runs import measured, parser

from penblend.checks.sentence_encoder import SentenceEncoder
from penblend.corpus.reading import read_corpus
from penblend.inference.downloads import pinned

ENCODER = "intfloat/e5-small-v2"
PENALTY = 1e-4  # on the mean loss, so that adding rows does not weaken it


def vectors_and_labels(path, encoder, names):
    texts, labels = zip(*read_corpus(path).rows(), strict=True)
    vectors = encoder([f"query: {text}" for text in texts])
    return vectors, torch.tensor(list(map(names.index, labels)))


def accuracy(parts, test):
    """Of logistic regression on centred vectors."""
    vectors, labels = map(torch.cat, zip(*parts, strict=True))
    middle, probe = vectors.mean(0), torch.nn.Linear(vectors.shape[1], int(labels.max()) + 1)
    scale = (vectors - middle).norm(dim=1).mean()
    optimiser = torch.optim.LBFGS(probe.parameters(), max_iter=200, line_search_fn="strong_wolfe")

    def loss():
        optimiser.zero_grad()
        total = torch.nn.functional.cross_entropy(probe((vectors - middle) / scale), labels)
        (total := total + PENALTY * probe.weight.square().sum() / 2).backward()
        return total

    optimiser.step(loss)
    votes = probe((test[0] - middle) / scale).argmax(1)
    return round(100 * (votes == test[1]).float().mean().item(), 1)


if __name__ == "__main__":
    arguments = parser(__doc__, minutes=None)
    arguments.add_argument("-n", type=int, default=10)
    arguments.add_argument("--dev", action="store_true", help="score the tuning set")
    args = arguments.parse_args()
    folder, more = args.data / "banking77", args.out / f"banking77-{args.n}.csv"
    if not more.exists():
        flags = "-n", args.n, "-o", more, "--seed=0"
        print(json.dumps(measured("augment", folder / "train_10.tsv", *flags)))
    encoder, names = SentenceEncoder(pinned(ENCODER)), read_corpus(folder / "train_10.tsv").styles
    paths = folder / "train_10.tsv", more, folder / ("valid.tsv" if args.dev else "test.tsv")
    real, added, test = (vectors_and_labels(path, encoder, names) for path in paths)
    print(json.dumps({"real": accuracy([real], test), "with more": accuracy([real, added], test)}))
