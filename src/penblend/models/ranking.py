"""Choosing among candidate rewrites, by the model's own style, fluency and content scores."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from rapidfuzz.distance import Levenshtein
from torch import Tensor

from penblend.metrics.words import words
from penblend.models.coder import Coder
from penblend.nn.search import log_likelihood

_MARGIN = 1  # log-odds of the wanted style, past which more of it earns little
_FLUENCY = 0.1  # a nat
_EDIT = 1  # a word changed
_LENGTH = 0.3  # a word kept or added; without it, deleting is the cheapest way to be fluent


def best_candidates(
    coder: Coder,
    sources: Sequence[str],
    options: Sequence[Sequence[str]],
    origins: Tensor,
    to: int,
    strength: float,
) -> list[str]:
    """For each source, the least change that reaches the style and still reads well."""
    best = [own[0] for own in options]
    contested = [(row, text) for row, own in enumerate(options) if len(own) > 1 for text in own]
    model, scores = coder.autoencoder, [-torch.inf] * len(sources)
    decoder, centre = model.network(to).decoder, model.centres()[to]
    for places, tokens in coder.batches([text for _, text in contested], 64):
        rows, texts = zip(*(contested[place] for place in places), strict=True)
        logits = model.classifier(tokens)
        log_odds = logits[:, to] - logits.gather(1, origins[list(rows), None])[:, 0]
        style = -strength * F.softplus(_MARGIN * strength - log_odds)
        fluency = _FLUENCY * log_likelihood(decoder, tokens, centre.expand(len(rows), -1))
        for row, text, score in zip(rows, texts, (style + fluency).tolist(), strict=True):
            old, new = words(sources[row]), words(text)
            score += _LENGTH * len(new) - _EDIT * Levenshtein.distance(old, new)
            if score > scores[row]:
                scores[row], best[row] = score, text
    return best
