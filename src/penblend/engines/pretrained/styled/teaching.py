"""Pairs from labelled sentences: a teacher takes each out of its style, and sound ones are kept.

Where a style is a way of wording, the teacher says the sentence plainly. Where the style survives
that, as sentiment does, the teacher turns the sentence into the next style.
"""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from random import Random
from statistics import fmean
from typing import NamedTuple

import torch
from torch import Tensor

from penblend.corpus.corpus import Corpus
from penblend.engines.judging.config import BY_READERS
from penblend.engines.judging.judge import Field, Judge, Readers
from penblend.engines.judging.probe import MOST_FITTED, Probe, described, features
from penblend.engines.judging.wording import Pair, most_telling_first
from penblend.engines.pretrained.asking.lessons import PLAIN, SHOWN, Lesson
from penblend.engines.pretrained.asking.opposites import near_pairs, turning
from penblend.engines.pretrained.asking.teachers import Notebook
from penblend.engines.pretrained.styled.config import KeptPairs
from penblend.engines.pretrained.writing.lines import Copied
from penblend.text.folding import Folding

_ROUND, _TRIAL = 48, 32  # sentences
_WORDS = range(4, 19)  # a teacher is slow, and loses parts of a longer sentence
_CHOICE = 2  # sentences looked at, for each that is plain enough in its style to be asked about
_SURVIVES, _FEWEST_EXAMPLES = 0.88, 4
_PLAIN_EVERY = 8  # rounds of turning, so that the model can paraphrase too
_FOR_COPYING = 1.2  # nats, in turning a sentence, for a word that is not in the way
_FOR_OTHER_WORDS = 1  # nat, in saying a sentence plainly, or the pair would teach copying
_LEAST_LIKENESS, _LEAST_KEPT, _MOST_STRETCH, _LEAST_STYLE = 0.5, 0.4, 0.36, 0.55
_JUDGED, _KEPT = 200, 400  # pairs; of a style


class Taught(NamedTuple):
    source: str
    text: str
    style: int  # of the text


@dataclass(frozen=True)
class Material:
    pairs: Sequence[Taught]
    probe: Probe
    free: tuple[str, ...]  # the kinds of change in meaning that the styles make
    kept: KeptPairs | None = None  # where the styles lie in the whole wording


class Teaching:
    def __init__(
        self, corpus: Corpus, readers: Readers, notebook: Notebook, folding: Folding, seed: int
    ) -> None:
        self._styles, self._readers = corpus.styles, readers
        self._notebook, self._folding = notebook, folding
        most = MOST_FITTED // len(corpus.styles)
        shuffled = [_shuffled(texts, seed) for texts in corpus.texts.values()]
        self._fitted = [texts[-most:] for texts in shuffled]
        self._vectors = list(map(readers.encoder, self._fitted))
        self._features = list(map(features, self._fitted, self._vectors))
        self._judge = Judge(readers, Probe.fitted(self._features), BY_READERS, ())
        self._waiting = [[t for t in own if len(t.split()) in _WORDS] or own for own in shuffled]
        self._plain: list[Taught] = []
        self._turned: list[Taught] = []
        self._fidelity: list[dict[Pair, float]] = [{} for _ in self._styles]  # of the plain pairs
        self._tried = False  # whether it is known if the styles survive plain English

    def material(self, most: int, deadline: float) -> Material:
        """Asks about `most` sentences, or until the deadline. Kept answers take no time."""
        self._deadline = deadline
        rounds = self._rounds()
        while most > 0 and (asked := next(rounds, 0)):
            most -= asked
        if self._turned:
            free = self._readers.style_changes([pair[:2] for pair in self._turned[:_JUDGED]])
            return Material(self._plain + self._turned, self._judge.probe, free)
        # Plain English becomes one more style, so that a lone style has something to be unlike.
        plain = [pair.source for pair in self._plain[: len(self._fitted[0])]]
        probe = Probe.fitted([*self._features, described(self._readers.encoder, plain)])
        kept = tuple(tuple(most_telling_first(own, SHOWN)[:_KEPT]) for own in self._fidelity)
        return Material(self._plain, probe, (), KeptPairs(styles=kept))

    def _rounds(self) -> Iterator[int]:
        """Each round's count of sentences."""
        styles, kept = len(self._styles), []
        for style in range(min(styles, 2)):
            if not (pairs := self._said_plainly(style, _TRIAL // 2)):
                return
            old, new = (self._judge.styles_of(side)[:, style] for side in zip(*pairs, strict=True))
            kept.append(float(new.sum() / old.sum().clamp(min=1e-3)))
            yield len(pairs)
        self._tried = True
        lessons = self._turnings() if fmean(kept) > _SURVIVES else []
        for turn in count():
            lap, style = divmod(turn, styles)
            if lessons and (lap + 1) % _PLAIN_EVERY:
                pairs = self._said_otherwise(style, lessons[style])
            else:
                pairs = self._said_plainly(style, _ROUND)
            if pairs is None or not (pairs or any(self._waiting)):
                return
            if pairs:
                yield len(pairs)

    def _turnings(self) -> list[Lesson]:
        """From each style to the next; none unless the data has examples of them all."""
        lessons, sure = [], list(map(self._sure, range(len(self._styles))))
        for style, (sources, vectors) in enumerate(sure):
            targets, others = sure[following := (style + 1) % len(sure)]
            pairs = near_pairs(sources, targets, vectors @ others.T) if sources and targets else []
            if len(pairs) < _FEWEST_EXAMPLES:
                return []
            lessons.append(turning(self._styles[style], self._styles[following], pairs))
        return lessons

    def _sure(self, style: int) -> tuple[list[str], Tensor]:
        """The fitted sentences that plainly have their style, and their vectors."""
        places = (self._judge.probe(self._features[style])[:, style] > 0.8).nonzero()[:, 0]
        return [self._fitted[style][n] for n in places.tolist()], self._vectors[style][places]

    def _said_plainly(self, style: int, size: int) -> list[tuple[str, str]] | None:
        pairs = self._asked(PLAIN, style, size, None)
        for real, answer, measures in self._sound(pairs or [], style, (), -math.inf):
            self._plain.append(Taught(answer, real, style))
            self._fidelity[style][answer, real] = _fidelity(answer, measures)
        return pairs

    def _said_otherwise(self, style: int, lesson: Lesson) -> list[tuple[str, str]] | None:
        following = (style + 1) % len(self._styles)
        pairs = self._asked(lesson, style, _ROUND, following)
        for real, answer, _ in self._sound(
            pairs or [], following, ("claim", "negation"), _LEAST_STYLE
        ):
            self._turned += [Taught(answer, real, style), Taught(real, answer, following)]
        return pairs

    def _asked(
        self, lesson: Lesson, style: int, size: int, into: int | None
    ) -> list[tuple[str, str]] | None:
        """A style's next sentences, with the answers; None if there is no time to ask."""
        waiting = self._waiting[style]
        texts = waiting[: size * (_CHOICE if len(waiting) > MOST_FITTED // 4 else 1)]
        del waiting[: len(texts)]
        order = self._judge.styles_of(texts)[:, style].argsort(descending=True, stable=True)
        if not (texts := [texts[place] for place in sorted(order[:size].tolist())]):
            return []
        if (answers := self._notebook.recalled(lesson, texts)) is None:
            if time.monotonic() > self._deadline:
                return None
            answers = self._notebook.asked(lesson, [self._copied(text, into) for text in texts])
        return list(zip(texts, map(self._folding.fold, answers), strict=True))

    def _copied(self, text: str, into: int | None) -> Copied:
        if into is None:
            return Copied(text, [-_FOR_OTHER_WORDS * self._tried] * len(text.split()))
        leans = self._judge.leans(text, self._only(into))
        return Copied(text, [lean + _FOR_COPYING for lean in leans])

    def _sound(
        self, pairs: Sequence[tuple[str, str]], style: int, free: tuple[str, ...], least: float
    ) -> Iterator[tuple[str, str, dict[str, float]]]:
        judge = Judge(self._readers, self._judge.probe, BY_READERS, free)
        fields = [Field(real, {answer: 0}, self._only(style)) for real, answer in pairs if answer]
        for field, own in zip(fields, judge.measured(fields), strict=True):
            ((answer, (measures, fault)),) = own.items()
            near = measures["likeness"] >= _LEAST_LIKENESS and measures["stretch"] <= _MOST_STRETCH
            turned = measures["style"] >= least and (not free or measures["kept"] >= _LEAST_KEPT)
            if near and turned and not fault:
                yield field.source, answer, measures

    def _only(self, style: int) -> list[float]:
        return torch.eye(len(self._styles))[style].tolist()


def _fidelity(plain: str, measures: dict[str, float]) -> float:
    """A pair full of names would show the teacher a subject, and it would recite the rest."""
    names = sum(word[0].isupper() for word in plain.split()[1:])
    return 3 * measures["entailed"] + 2 * measures["kept"] - 3 * measures["stretch"] - names / 2


def _shuffled(texts: Sequence[str], seed: int) -> list[str]:
    places = Random(seed).sample(range(len(texts)), min(len(texts), 5 * MOST_FITTED))
    return list(dict.fromkeys(texts[place] for place in places))
