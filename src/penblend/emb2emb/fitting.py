"""Fitting a mapping on a frozen autoencoder's stored vectors."""

import copy
import math
import time
from collections.abc import Callable, Iterable
from collections.abc import Mapping as Dictionary
from itertools import compress
from typing import Any

import numpy as np
import torch

from penblend.corpus.corpus import Corpus
from penblend.corpus.holdout import hold_out
from penblend.corpus.reading import Data, read_corpus
from penblend.emb2emb.codec import Codec, Slotted, details_of, encoded
from penblend.emb2emb.config import MappingConfig, mapping_settings
from penblend.emb2emb.losses import MappingObjective
from penblend.emb2emb.mapping import Mapping
from penblend.emb2emb.network import Emb2Emb
from penblend.emb2emb.offsetnet import MeanOffset
from penblend.emb2emb.stored_slots import StoredSlots
from penblend.emb2emb.stored_vectors import StoredVectors, encodable
from penblend.errors import PenblendError
from penblend.storage.config import Run
from penblend.text.metrics.bleu import corpus_bleu
from penblend.text.metrics.sari import corpus_sari, sari_counts
from penblend.text.metrics.words import words
from penblend.training.classifier import Classification
from penblend.training.loop import (
    Budget,
    Loop,
    Optimisation,
    Progress,
    denormals_flushed,
    part_way,
    seeded,
)

_DEFAULT_MINUTES = 5
_ENCODING_SHARE = 0.5  # of the time, at most
_EPOCHS, _FEWEST_STEPS = 10, 300
_CLASSIFIER_STEPS, _CLASSIFIER_RATE, _CLASSIFIER_SHARE = 400, 2e-3, 0.25
_MOST_WORD_CLASSIFIER_STEPS = 2000
_DISCRIMINATOR_PACE = 0.1  # of the mapping's rate, as the authors have it for pairs
_VALIDATIONS = 5
_VALIDATED = 300  # sentences


def fit_mapping(
    codec: Codec,
    data: Data,
    styles: Iterable[Any] | None = None,
    *,
    kind: str = "offsetnet",
    minutes: float | None = None,
    steps: int | None = None,
    seed: int = 0,
    settings: Dictionary[str, Any] | None = None,
    on_progress: Callable[[Progress], None] | None = None,
) -> Mapping:
    """Learn to rewrite in the vectors of anything with `dim`, `encode` and `decode`.

    The data is given as for `train`: pairs are matched, and labelled sentences are moved between
    their styles. The call ends within `minutes`, 5 by default.
    """
    return fit_mapping_since(
        time.monotonic(),
        codec,
        read_corpus(data, styles),
        {**(settings or {}), "kind": kind},
        Run.parse({"seed": seed, "minutes": minutes, "steps": steps}, "Bad argument"),
        on_progress or (lambda progress: None),
    )


def fit_mapping_since(
    started: float,
    codec: Codec,
    corpus: Corpus,
    overrides: Dictionary[str, Any],
    run: Run,
    report: Callable[[Progress], None],
) -> Mapping:
    """Fit as `fit_mapping` does, with the minutes counted from the monotonic time `started`."""
    if not isinstance(codec, Codec):
        raise PenblendError("A codec needs `dim`, `encode` and `decode`.")
    slots = codec.slots if isinstance(codec, Slotted) else (0, 0)
    # Pairs say how the order of words changes, and labels do not.
    unmoved = 0 if corpus.paired else details_of(codec).order_dims
    settings = mapping_settings(codec, slots[0] > 0, corpus.paired, overrides)
    deadline = run.deadline(started, _DEFAULT_MINUTES)
    stored = 0 if settings.slotwise else codec.dim - unmoved
    corpus = encodable(corpus, codec, stored, part_way(deadline, _ENCODING_SHARE))
    corpus.check_trainable()
    if len(corpus.styles) < 2:
        raise PenblendError("A mapping needs pairs, or sentences of two or more styles.")
    train, validation = hold_out(corpus)
    with seeded(run.seed), denormals_flushed():
        vectors = (
            StoredSlots(train, codec, slots, run.seed)
            if settings.slotwise
            else StoredVectors(train, codec, run.seed, stored)
        )
        config = MappingConfig(
            settings=settings,
            styles=tuple(corpus.styles),
            paired=corpus.paired,
            dim=codec.dim,
            slots=slots,
            codes=len(vectors.sample) * settings.slotwise,
            autoencoder=getattr(codec, "fingerprint", ""),
            unmoved=unmoved,
        )
        network = Emb2Emb(config)
        network.calibrate(vectors.scale, vectors.sample)
        if isinstance(codec, Slotted) and settings.slotwise:
            slots_held = network.unscaled(network.codes[1:]).numpy()
            network.glued[1:] = torch.tensor(codec.continues_word(slots_held))
        network.discriminator.requires_grad_(settings.adversarial > 0)
        mapping = Mapping(codec, config, network)
        if isinstance(vectors, StoredVectors) and not corpus.paired:
            steps = _classifier_steps(vectors.steps_an_epoch, over_words=unmoved > 0)
            objective = Classification(network.classifier)
            loop = Loop(objective, Optimisation(_CLASSIFIER_RATE), run.seed)
            loop.finish(vectors.labelled, Budget(steps, part_way(deadline, _CLASSIFIER_SHARE)))
        network.classifier.requires_grad_(False)
        if isinstance(network.map, MeanOffset) and isinstance(vectors, StoredVectors):
            network.map.means.copy_(vectors.means())
        else:
            steps = run.steps or max(_EPOCHS * vectors.steps_an_epoch, _FEWEST_STEPS)
            _optimise(mapping, vectors, validation, Budget(steps, deadline - 2), run.seed, report)
    network.eval().requires_grad_(False)
    return mapping


def _classifier_steps(steps_an_epoch: int, over_words: bool) -> int:
    """Choose the steps. Words' codes share little, so each word must be met several times."""
    if not over_words:
        return _CLASSIFIER_STEPS
    return min(max(_EPOCHS * steps_an_epoch, _CLASSIFIER_STEPS), _MOST_WORD_CLASSIFIER_STEPS)


def _optimise(
    mapping: Mapping,
    vectors: StoredVectors | StoredSlots,
    validation: Corpus,
    budget: Budget,
    seed: int,
    report: Callable[[Progress], None],
) -> None:
    """Train, and leave the network at its best validation score; of equals, the latest."""
    network, deadline = mapping._network, budget.deadline
    objective = MappingObjective(network, validation.paired, mapping._codec)
    paces = {network.discriminator: _DISCRIMINATOR_PACE}
    loop = Loop(objective, Optimisation(network.settings.learning_rate, paces), seed)
    best, weights, checked = -math.inf, network.state_dict(), 0
    for losses in loop.run(vectors.moves, budget):
        scores = {}
        if (due := int(budget.progress * _VALIDATIONS)) > checked:
            checked, began = due, time.monotonic()
            network.eval()
            scores["validation"] = score = _validation_score(mapping, validation)
            if score >= best:
                best, weights = score, copy.deepcopy(network.state_dict())
            budget.deadline = deadline - 2 * (time.monotonic() - began)
        report(Progress(budget.step, budget.progress, losses, scores))
    network.load_state_dict(weights)


@torch.no_grad()
def _validation_score(mapping: Mapping, held_out: Corpus) -> float:
    """Give SARI for pairs, and otherwise accuracy plus source BLEU, as the paper does.

    It scores what the codec decodes, and never asks a judge.
    """
    groups = [
        texts[: max(_VALIDATED // len(held_out.styles), 1)] for texts in held_out.texts.values()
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
