"""The validation split."""

import numpy as np
from numpy.typing import NDArray

from penblend.corpus.corpus import Corpus, sentence_hash
from penblend.corpus.spool import selected

_SHARE = 0.05
_MOST_HELD_OUT = 1000


def hold_out(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Split into training and validation data by a hash, so that no sentence is on both sides."""
    hashes = [
        np.fromiter(map(sentence_hash, sentences), np.uint32) for sentences in corpus.texts.values()
    ]
    held = np.empty(0, np.uint32)
    for codes in hashes[: 1 if corpus.paired else None]:
        distinct = np.unique(codes)
        wanted = min(max(int(len(distinct) * _SHARE), 1), _MOST_HELD_OUT // len(hashes))
        held = np.union1d(held, distinct[: min(wanted, len(distinct) - 1)])
    if corpus.paired:
        chosen = [_isolated(np.stack(hashes, 1), np.isin(hashes[0], held))] * 2
    else:
        for codes in hashes:  # a style must keep something to train on
            if np.isin(codes, held).all():
                held = np.setdiff1d(held, codes)
        chosen = [np.isin(codes, held) for codes in hashes]

    def side(held_out: bool) -> Corpus:
        groups = zip(corpus.texts.items(), chosen, strict=True)
        texts = {style: selected(sentences, out == held_out) for (style, sentences), out in groups}
        columns = corpus.attributes.items()
        values = {name: selected(column, chosen[0] == held_out) for name, column in columns}
        return Corpus(texts, corpus.paired, attributes=values)

    return side(False), side(True)


def _isolated(pairs: NDArray[np.uint32], marked: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Unmark the pairs that share a sentence with an unmarked pair."""
    while (shared := marked & np.isin(pairs, pairs[~marked]).any(1)).any():
        marked = marked & ~shared
    return marked
