"""The validation split."""

from penblend.data.corpus import Corpus, sentence_hash

_SHARE = 0.05
_MOST_HELD_OUT = 1000


def hold_out(corpus: Corpus) -> tuple[Corpus, Corpus]:
    """Training and validation data, split by a hash, so that no sentence is on both sides."""
    hashes = {style: list(map(sentence_hash, texts)) for style, texts in corpus.texts.items()}
    held: set[int] = set()
    for own in list(hashes.values())[: 1 if corpus.paired else None]:
        distinct = sorted(set(own))
        wanted = min(max(int(len(distinct) * _SHARE), 1), _MOST_HELD_OUT // len(hashes))
        held.update(distinct[: min(wanted, len(distinct) - 1)])
    if corpus.paired:
        chosen = dict.fromkeys(hashes, _isolated(list(zip(*hashes.values(), strict=True)), held))
    else:
        for own in hashes.values():  # a style must keep something to train on
            if held.issuperset(own):
                held.difference_update(own)
        chosen = {style: [code in held for code in own] for style, own in hashes.items()}

    def side(held_out: bool) -> Corpus:
        texts = {
            style: [text for text, out in zip(own, chosen[style], strict=True) if out == held_out]
            for style, own in corpus.texts.items()
        }
        return Corpus(texts, corpus.paired)

    return side(False), side(True)


def _isolated(pairs: list[tuple[int, ...]], sources: set[int]) -> list[bool]:
    """Mark the pairs with these sources, less any that share a sentence with an unmarked pair."""
    marked = {row for row, pair in enumerate(pairs) if pair[0] in sources}
    trained = {code for row, pair in enumerate(pairs) if row not in marked for code in pair}
    while shared := {row for row in marked if trained.intersection(pairs[row])}:
        marked -= shared
        trained.update(code for row in shared for code in pairs[row])
    return [row in marked for row in range(len(pairs))]
