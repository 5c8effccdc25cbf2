"""From labelled rows to more of them."""

import math
import os
import secrets
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor

from penblend.api.registry import prompted_engine
from penblend.checks.sentence_encoder import SentenceEncoder
from penblend.corpus.arguments import check_range, check_seed
from penblend.corpus.corpus import Corpus
from penblend.corpus.reading import Data, read_corpus
from penblend.errors import PenblendError, PenblendWarning
from penblend.inference.devices import Device, chosen_device
from penblend.inference.downloads import SENTENCE_ENCODER, pinned
from penblend.rewriting.journal import Journal
from penblend.text.limits import MAX_SAMPLES, MIN_SENTENCES_A_STYLE
from penblend.writing.augmentation.choice import Rows
from penblend.writing.augmentation.drafts import (
    HALVES,
    Draft,
    NewRows,
    Paraphrases,
    confusable_groups,
)
from penblend.writing.augmentation.gain import Gain, cross_validated
from penblend.writing.augmentation.journaled_chat import JournaledChat
from penblend.writing.augmentation.labeller import is_clear
from penblend.writing.pipeline import Sample

_DRAWS = 0.7  # in a turn, for each row that is wanted
_TURNS = 3  # one for each half of the real rows, and one to spare
_FEWEST_DRAWS = 7  # of a label in a turn, since the prompt takes as long to read as that
_BATCH_ROWS = 64
_FITTED = 2000  # real rows at most, and as many drafts


def augment(
    data: Data,
    styles: Iterable[Any] | None = None,
    *,
    n: int = 10,
    base: str | os.PathLike[str] | None = None,
    encoder: str | os.PathLike[str] | None = None,
    paraphrase: bool = False,
    server: str | None = None,
    requests: int | None = None,
    seed: int | None = None,
    device: Device = "auto",
) -> list[Sample]:
    """Write `n` new rows for each label of `data`, as strings whose `style` is the label.

    `base` is the chat model that writes them, and `encoder` the sentence encoder that checks
    their labels. With `paraphrase`, they are the real rows in other words. The URL of an
    OpenAI-compatible `server` has that write them, and sends it the rows, in so many `requests` at
    once. A warning names any label that got fewer than `n`.
    """
    augmentation = Augmentation(
        read_corpus(data, styles), n, base, encoder, paraphrase, server, requests, seed, device
    )
    return list(chain.from_iterable(augmentation.rounds()))


class Augmentation:
    """It gives one run's rows in rounds. Any `journal` keeps its chat model's replies."""

    def __init__(
        self,
        corpus: Corpus,
        n: int,
        base: str | os.PathLike[str] | None,
        encoder: str | os.PathLike[str] | None,
        paraphrase: bool,
        server: str | None,
        requests: int | None,
        seed: int | None,
        device: Device,
        journal: Journal | None = None,
    ) -> None:
        if corpus.paired or not len(corpus):
            found = "pairs" if corpus.paired else "no sentences"
            raise PenblendError(f"augment takes labelled sentences, and found {found}.")
        check_range("n", n, 0, MAX_SAMPLES // len(corpus.styles), whole=True)
        check_seed(seed := secrets.randbits(32) if seed is None else seed)
        self.n, self.drawn, self._labels = n, 0, list(corpus.styles)
        most = _FITTED // len(corpus.styles)
        self._real = {
            label: rows[:: (len(rows) - 1) // most + 1] for label, rows in corpus.texts.items()
        }
        # A label with few rows is described by its name.
        few = [name for name, rows in corpus.texts.items() if len({*rows}) < MIN_SENTENCES_A_STYLE]
        described = corpus.described({name: name for name in few})
        chat_model = None if base is None else os.fspath(base)
        engine = prompted_engine(described, chat_model, device, server, requests)
        if journal:
            engine.backend = JournaledChat(engine.backend, journal)
        self._drafts = (
            Paraphrases(engine, self._real, math.ceil(_TURNS * _DRAWS * n))
            if paraphrase
            else NewRows(engine.backend, self._real, seed)
        )
        self._encoder = SentenceEncoder(
            pinned(os.fspath(encoder or SENTENCE_ENCODER)), chosen_device(device)
        )
        self._vectors = {label: self._encoder(rows) for label, rows in self._real.items()}
        self._tested: list[Draft] = []  # each label's first drafts, before any was refused

    @torch.inference_mode()
    def rounds(self) -> Iterator[list[Sample]]:
        """Yield the new rows, for one group of confusable labels after another."""
        kept: Counter[str] = Counter()
        centres = torch.stack([vectors.mean(0) for vectors in self._vectors.values()])
        for group in confusable_groups(centres):
            yield from self._of_group([self._labels[place] for place in group], kept)
        if short := [f"{label!r} {kept[label]}" for label in self._real if kept[label] < self.n]:
            warnings.warn(
                f"Too few drafts were both right and new, so {len(short)} of the labels got fewer "
                f"than {self.n} rows: {', '.join(short[:10])}.",
                PenblendWarning,
                stacklevel=2,
            )

    @torch.inference_mode()
    def gains(self) -> dict[str, Gain]:
        """Cross-validate the drafts so far. There is no result if a label has only one row."""
        if not (drafts := self._tested[:: len(self._tested) // _FITTED + 1]):
            return {}
        texts = [draft.text for draft in drafts]
        return cross_validated(
            [*chain(*self._real.values()), *texts],
            *self._beside_the_real(drafts, self._encoder(texts)),
            [draft.half for draft in drafts],
        )

    def _of_group(self, group: Sequence[str], kept: Counter[str]) -> Iterator[list[Sample]]:
        rows = {label: Rows(self._real[label], self._vectors[label]) for label in group}
        usual = math.ceil(_DRAWS * self.n)
        draws = min(max(usual, _FEWEST_DRAWS), _BATCH_ROWS // len(group))
        for turn in range(math.ceil(_TURNS * max(usual / draws, 1))):
            wanted = {label: draws if kept[label] < self.n else 0 for label in group}
            if not any(wanted.values()):
                return
            window, half = divmod(turn, len(HALVES))
            drafts = self._drafts(wanted, half, window)
            self.drawn += len(drafts)
            if window == 0:
                self._tested += drafts
            vectors = self._encoder([draft.text for draft in drafts])
            passes = is_clear(*self._beside_the_real(drafts, vectors))
            clear = passes[len(passes) - len(drafts) :].nonzero()[:, 0].tolist()
            for label, known in rows.items():
                places = [place for place in clear if drafts[place].label == label]
                texts = [drafts[place].text for place in places]
                chosen = known.choose(texts, vectors[places], self.n - kept[label])
                kept[label] += len(chosen)
                yield [Sample(text, label) for text in chosen]

    def _beside_the_real(self, drafts: Sequence[Draft], vectors: Tensor) -> tuple[Tensor, Tensor]:
        """Give the vectors and the labels of the real rows, followed by those of the drafts."""
        real = [label for label, rows in self._real.items() for _ in rows]
        labels = map(self._labels.index, [*real, *(draft.label for draft in drafts)])
        return torch.cat([*self._vectors.values(), vectors]), torch.tensor(list(labels))
