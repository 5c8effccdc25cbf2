"""Cheap rewriters that change single words. It writes their rewrites of the test sentences."""

from collections import Counter, defaultdict
from difflib import SequenceMatcher

from runs import paired_task, parser, read, write, yelp_sources

from penblend.text.metrics.words import words

FEWEST = 3  # uses of a word
OPPOSITES = """
    good/bad great/terrible best/worst better/worse love/hate loved/hated amazing/awful
    excellent/poor awesome/horrible wonderful/horrible fantastic/awful perfect/terrible nice/rude
    friendly/unfriendly helpful/unhelpful professional/unprofessional delicious/disgusting
    tasty/bland fresh/stale clean/dirty fast/slow quick/slow happy/disappointed always/never
    reasonable/overpriced fun/boring beautiful/ugly comfortable/uncomfortable hot/cold
"""
STOCK = {"positive": "and delicious", "negative": "and horrible"}


def word_list(text, to):
    """Swap words for their opposites. If there are none, drop any negation and add a phrase."""
    pairs = (pair.split("/") for pair in reversed(OPPOSITES.split()))
    swaps = dict(pair[::-1] if to == "positive" else pair for pair in pairs)
    parts = text.split()
    if swaps.keys() & set(parts):
        return " ".join(swaps.get(word, word) for word in parts)
    kept = [word for word in parts if to == "negative" or word not in ("not", "n't")]
    return " ".join([*kept[:-1], STOCK[to], *kept[-1:]])


def word_table(pairs):
    """Replace each word with what the pairs most often make of it, beside its neighbours."""
    became = defaultdict(Counter)
    for old, new in (map(words, pair) for pair in pairs):
        made = []
        for _, a, b, c, d in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            made += new[c:d] if b - a == d - c else [" ".join(new[c:d]), *[""] * (b - a)][: b - a]
        for keys, result in zip(contexts(old), made, strict=True):
            for key in keys:
                became[key][result] += 1
    table = {key: own.most_common(1)[0][0] for key, own in became.items() if own.total() >= FEWEST}

    def rewrite(text):
        known = (
            [table[k] for k in keys if k in table] or keys[-1:] for keys in contexts(words(text))
        )
        return " ".join(filter(None, (results[0] for results in known)))

    return rewrite


def contexts(parts):
    """For each word, from the most telling context to the word alone."""
    for left, word, right in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        yield [(left, word, right), (None, word, right), (left, word, None), word]


if __name__ == "__main__":
    args = parser(__doc__, minutes=0).parse_args()
    sources = yelp_sources(args.data, dev=False)
    write(
        args.out / "yelp-word-list.txt", (word_list(t, to) for to in sources for t in sources[to])
    )
    pairs = [line.split("\t") for line in read(args.data / "kjv_web/train.tsv")[1:]]
    sources = paired_task(args.data, "kjv_web", dev=False).sources
    write(args.out / "kjv_web-word-table.txt", map(word_table(pairs), sources))
