"""Scoring a mapping in training on what its codec decodes, never with a judge."""

from itertools import compress

import numpy as np
import torch

from penblend.corpus.corpus import Corpus
from penblend.emb2emb.codec import details_of, encoded
from penblend.emb2emb.mapping import Mapping
from penblend.text.metrics.bleu import corpus_bleu
from penblend.text.metrics.sari import corpus_sari, sari_counts
from penblend.text.metrics.words import words

_SENTENCES = 300


@torch.no_grad()
def validation_score(mapping: Mapping, held_out: Corpus) -> float:
    """Give SARI for pairs, and otherwise accuracy plus source BLEU, as the paper does."""
    groups = [
        texts[: max(_SENTENCES // len(held_out.styles), 1)] for texts in held_out.texts.values()
    ]
    if not any(groups):
        return 0
    if held_out.paired:
        rows = zip(groups[0], mapping.rewrite(groups[0]), groups[1], strict=True)
        counts = [sari_counts(words(s), words(o), [words(r)]) for s, o, r in rows]
        return corpus_sari(np.sum(counts, axis=0))
    codec, network = mapping._codec, mapping._network
    sources: list[list[str]] = []
    outputs: list[list[str]] = []
    right = 0
    for style, texts in enumerate(groups):
        to = (style + 1) % len(groups)
        rewritten = mapping.rewrite(texts, mapping.styles[to])
        sources += map(words, texts)
        outputs += map(words, rewritten)
        # The mapped vector fools the classifier by design; the decoded text, encoded anew, may not.
        if rewritten := list(compress(rewritten, details_of(codec).fitting(rewritten))):
            votes = network.classifier(network.scaled(encoded(codec, rewritten))).argmax(1)
            right += int((votes == to).sum())
    return 100 * right / len(sources) + corpus_bleu(outputs, sources)
