"""Where drafts come from. Each is made from one half of the real rows, so the other can test it."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, cycle, islice, zip_longest
from random import Random
from statistics import median_low
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from penblend.checks.judge import FAITHFUL
from penblend.inference.chat import Chat, ChatBackend, Message
from penblend.protocols import ContentConstraints, Decoding, Engine, Options, SamplingParams
from penblend.rewriting.pipeline import Rewriting
from penblend.rewriting.requests import request_for
from penblend.text.limits import MAX_PARAGRAPH_CHARACTERS
from penblend.text.metrics.loops import loops
from penblend.text.metrics.words import bare_words
from penblend.writing.checks import flaw

HALVES = 0, 1

_INSTRUCTION = (
    "Write a text of about {} words that has the given label and none of the others. Each time, "
    "use new words, or a case that the earlier texts lack. Reply with that text only."
)
_GROUP = 4  # labels in a prompt
_SHOWN = 3  # rows of each
_TEMPERATURE, _MIN_P = 1, 0.04
_USUAL_LENGTHS = 0.9  # of the real rows. A whole batch waits for its longest draft.
_BYTES_A_TOKEN, _SPARE_TOKENS = 4, 8
_MOST_OF_A_ROW = 6  # further paraphrases differ by a word, or stray


class Draft(NamedTuple):
    text: str
    label: str
    half: int  # of the real rows, which its writer saw


def confusable_groups(centres: Tensor) -> list[list[int]]:
    """Group the labels by their mean vectors, each group from the nearest pair that is left."""
    unit = torch.nn.functional.normalize(centres)
    cosines, left, groups = (unit @ unit.T).fill_diagonal_(-1), list(range(len(unit))), []
    while left:
        group = [left.pop(int(cosines[left][:, left].amax(1).argmax()))]
        while left and len(group) < _GROUP:
            group.append(left.pop(int(cosines[left][:, group].mean(1).argmax())))
        groups.append(group)
    return groups


class NewRows:
    """A chat model is shown the rows of some confusable labels, as its own earlier answers."""

    def __init__(self, backend: ChatBackend, real: Mapping[str, Sequence[str]], seed: int) -> None:
        self._backend, self._seed = backend, seed
        self._real = {
            label: [text[:MAX_PARAGRAPH_CHARACTERS] for text in rows]
            for label, rows in real.items()
        }
        texts = list(chain(*self._real.values()))
        # Spaces would miscount Chinese, and "isn't" is one word.
        lengths = (len(bare_words(text.replace("'", ""))) for text in texts)
        self._instruction = _INSTRUCTION.format(median_low(lengths))
        usual = np.quantile([len(text.encode()) for text in texts], _USUAL_LENGTHS)
        self._max_tokens = int(usual) // _BYTES_A_TOKEN + _SPARE_TOKENS

    def __call__(self, wanted: Mapping[str, int], half: int, window: int) -> list[Draft]:
        """Draw up to the `wanted` count for each label. Each `window` shows other rows."""
        shown = [Message("system", self._instruction)]
        rows = zip_longest(*(self._examples(label, half, window) for label in wanted))
        for text, label in filter(None, chain(*rows)):
            shown += [_request(label), Message("assistant", text)]
        labels = [label for label, count in wanted.items() for _ in range(count)]
        chats = [Chat([*shown, _request(label)], self._max_tokens) for label in labels]
        seed = Random(f"{self._seed} {[*wanted]} {half} {window}").getrandbits(32)
        decoding = Decoding(_TEMPERATURE, 1, 1, torch.Generator().manual_seed(seed), _MIN_P)
        params = SamplingParams(decoding, ContentConstraints(), False, False)
        replies = zip(labels, self._backend.sample(chats, params), strict=True)
        drafts = (Draft(found[0].text, label, half) for label, found in replies if found)
        return [draft for draft in drafts if not (flaw(draft.text) or loops(draft.text))]

    def _examples(self, label: str, half: int, window: int) -> list[tuple[str, str]]:
        rows = self._real[label][half :: len(HALVES)]
        count = min(len(rows), _SHOWN)
        shown = islice(cycle(rows), window * count, (window + 1) * count)
        return [(text, label) for text in shown]


def _request(label: str) -> Message:
    return Message("user", label.replace("_", " "))


class Paraphrases:
    """It gives the real rows in other words: every row's best, then every row's second best."""

    def __init__(self, engine: Engine, real: Mapping[str, Sequence[str]], most: int) -> None:
        """About `most` come from each half of a label, if it has the rows for that."""
        self._engine, self._most = engine, most
        self._waiting = {
            (label, half): self._of(label, rows[half :: len(HALVES)][:most])
            for label, rows in real.items()
            for half in HALVES
        }

    def __call__(self, wanted: Mapping[str, int], half: int, window: int) -> list[Draft]:
        """Take up to the `wanted` count of each label's next paraphrases."""
        return [
            Draft(text, label, half)
            for label, count in wanted.items()
            for text in islice(self._waiting[label, half], count)
        ]

    def _of(self, label: str, rows: Sequence[str]) -> Iterator[str]:
        each = min(math.ceil(self._most / max(len(rows), 1)), _MOST_OF_A_ROW)
        request = request_for(Options(from_style=label, n=each, paraphrase=True), self._engine, {})
        choices = (result.choices for result in Rewriting(self._engine, request).of(rows))
        ranked = filter(None, chain(*zip_longest(*choices)))
        yield from (text for text, score in ranked if score >= FAITHFUL)  # nobody will review them
