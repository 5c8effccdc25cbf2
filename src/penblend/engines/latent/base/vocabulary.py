"""A pretrained model's vocabulary, renumbered so that the corpus's commonest tokens come first."""

import json
from collections.abc import Sequence

import numpy as np

from penblend.errors import PenblendError
from penblend.tokens.rows import TokenRows
from penblend.tokens.tokenizer import Tokenizer

_TRIED = 100


def renumbered(
    definition: str, texts: Sequence[str], most: int
) -> tuple[Tokenizer, list[int], int]:
    """The tokenizer, the base's id for each token after the end mark, and how many the texts use.

    Past the `most` commonest, tokens keep the base's order, which is roughly by frequency.
    """
    spec = json.loads(definition)
    # With no added tokens, a literal "</s>" is ordinary text.
    spec |= {"added_tokens": [], "post_processor": None, "padding": None, "truncation": None}
    plain, model = Tokenizer(json.dumps(spec)), spec["model"]
    tried = texts[:: len(texts) // _TRIED + 1]
    if model["type"] not in ("BPE", "Unigram") or sum(map(plain.keeps, tried)) < len(tried) / 2:
        raise PenblendError(
            "The base's vocabulary cannot spell most of these sentences. Choose a base whose "
            "vocabulary is byte-level, such as facebook/bart-base."
        )
    shares = TokenRows(texts, plain).frequencies(plain.size)[1:]
    used = min(int((shares > shares.min()).sum()), most)
    common = np.argsort(-shares, kind="stable")[:used]
    order: list[int] = [*common.tolist(), *np.setdiff1d(np.arange(len(shares)), common).tolist()]
    if model["type"] == "Unigram":
        model["vocab"] = [model["vocab"][number] for number in order]
        model["unk_id"] = None if model["unk_id"] is None else order.index(model["unk_id"])
    else:
        spellings = {number: token for token, number in model["vocab"].items()}
        model["vocab"] = {spellings[number]: rank for rank, number in enumerate(order)}
    return Tokenizer(json.dumps(spec, ensure_ascii=False)), order, used
