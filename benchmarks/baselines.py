"""Cheap rewriters that learn only single words. It writes their rewrites of the test sentences."""

import math
from collections import Counter, defaultdict
from difflib import SequenceMatcher

from runs import paired_task, parser, read, write, yelp_sources

TELLING, SMOOTHING, FEWEST = 1.5, 5, 3  # log-odds; counts; uses


def word_list(origin, target):
    """Swap each telling word for the other style's commonest after the same word, or drop it.

    A sentence that gained no such word gets a stock phrase.
    """
    old, new = (Counter(" ".join(texts).split()) for texts in (origin, target))
    shift = math.log(old.total() / new.total())

    def odds(word):
        return math.log((new[word] + SMOOTHING) / (old[word] + SMOOTHING)) + shift

    after = defaultdict(Counter)
    for parts in map(str.split, target):
        for before, word in zip(["", *parts], parts, strict=False):
            if odds(word) > TELLING:
                after[before][word] += 1
    stock = ["and", *(word for word, _ in after["and"].most_common(1))]

    def rewrite(text):
        parts = []
        for word in text.split():
            swaps = after[parts[-1] if parts else ""].most_common(1)
            parts += [word] if odds(word) > -TELLING else [swap for swap, _ in swaps]
        if all(odds(word) <= TELLING for word in parts):
            parts[-1:-1] = stock
        return " ".join(parts)

    return rewrite


def word_table(pairs):
    """Replace each word with what the pairs most often make of it."""
    became = defaultdict(Counter)
    for old, new in (map(str.split, pair) for pair in pairs):
        for _, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if b - a == d - c or b - a == 1:
                made = new[c:d] if b - a == d - c else [" ".join(new[c:d])]
                for word, result in zip(old[a:b], made, strict=True):
                    became[word][result] += 1
    table = {w: own.most_common(1)[0][0] for w, own in became.items() if own.total() >= FEWEST}
    return lambda text: " ".join(filter(None, (table.get(word, word) for word in text.split())))


if __name__ == "__main__":
    args = parser(__doc__, minutes=0).parse_args()
    train = {style: read(args.data / f"yelp/train/{style}.txt") for style in ("negative", "positive")}
    rewrites = []
    for to, sources in yelp_sources(args.data, dev=False).items():
        (origin,) = train.keys() - {to}
        rewrites += map(word_list(train[origin], train[to]), sources)
    write(args.out / "yelp-word-list.txt", rewrites)
    pairs = [line.split("\t") for line in read(args.data / "kjv_web/train.tsv")[1:]]
    sources = paired_task(args.data, "kjv_web", dev=False).sources
    write(args.out / "kjv_web-word-table.txt", map(word_table(pairs), sources))
