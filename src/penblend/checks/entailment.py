"""Whether one sentence follows from another, by a pretrained model of entailment."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from penblend.errors import PenblendError
from penblend.inference.downloads import Pinned
from penblend.inference.loading import load_classifier

_LABELS = "entailment", "contradiction"
_BATCH_CHARACTERS = 1500  # a larger batch has more padding, and falls out of a CPU's caches
_MOST_TOKENS = 512


class Relation(NamedTuple):
    """How a rewrite stands to its source, in probabilities."""

    follows: float  # the rewrite from the source, so that it adds nothing
    covers: float  # the source from the rewrite, so that it loses nothing
    contradicted: float  # from the source to the rewrite


class EntailmentModel:
    def __init__(self, model: Pinned, device: str = "cpu") -> None:
        self._model, self._tokenizer = load_classifier(
            model, device, "AutoModelForSequenceClassification"
        )
        places = {label.lower(): place for place, label in self._model.config.id2label.items()}
        if not places.keys() >= set(_LABELS):
            raise PenblendError(f"{model.name!r} lacks the labels {' and '.join(_LABELS)}.")
        self._places = [places[label] for label in _LABELS]
        self._lock = threading.Lock()  # since `near_positions` changes the model while it runs

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> Tensor:
        """Give [pairs, 2]: the chances that the first entails the second, or contradicts it."""
        chances = torch.empty(len(pairs), 2)
        for places in batches_by_length(pairs):
            sides = ([pairs[place][side] for place in places] for side in (0, 1))
            batch = self._tokenizer(
                *sides,
                padding=True,
                truncation=True,
                max_length=_MOST_TOKENS,
                return_tensors="pt",
            ).to(self._model.device)
            with self._lock, near_positions(self._model, batch.input_ids.shape[1]):
                chances[places] = self._model(**batch).logits.softmax(1)[:, self._places].cpu()
        return chances

    def relations(self, pairs: Sequence[tuple[str, str]]) -> list[Relation]:
        """Read each (source, rewrite) in both directions."""
        forward, backward = self([*pairs, *((new, old) for old, new in pairs)]).view(2, -1, 2)
        columns = forward[:, 0], backward[:, 0], forward[:, 1]
        return list(map(Relation, *(column.tolist() for column in columns)))


def batches_by_length(items: Sequence[Sequence[str]]) -> Iterator[list[int]]:
    """Group the places of items that have like lengths, where each item is a few texts."""
    sizes = [sum(map(len, texts)) + 1 for texts in items]
    order = sorted(range(len(items)), key=lambda place: -sizes[place])
    while order:
        rows = max(_BATCH_CHARACTERS // sizes[order[0]], 1)
        yield order[:rows]
        del order[:rows]


@contextmanager
def near_positions(model: Any, length: int) -> Iterator[None]:
    """Have DeBERTa score only the distances that occur, which halves the time for a short text."""
    span = getattr(model.config, "position_buckets", 0)
    if model.config.model_type != "deberta-v2" or length > span // 2:
        yield
        return
    encoder = model.base_model.encoder
    whole = encoder.rel_embeddings

    def use(table: nn.Module, reach: int) -> None:
        encoder.rel_embeddings = table
        for layer in encoder.layer:
            layer.attention.self.pos_ebd_size = reach

    use(nn.Embedding.from_pretrained(whole.weight[span - length : span + length]), length)
    try:
        yield
    finally:
        use(whole, span)
