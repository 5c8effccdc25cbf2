"""Pairs from labelled sentences: a teacher takes each out of its style, and sound ones are kept.

Where a style is a way of wording, the teacher says the sentence plainly. Where the style survives
that, as sentiment does, the teacher turns the sentence into the next style.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, count
from statistics import fmean
from typing import Any, NamedTuple

import torch
from torch import Tensor

from penblend.checks.judge import VerifyingJudge
from penblend.checks.models import CheckingModels
from penblend.checks.probe import StyleProbe
from penblend.corpus.corpus import Corpus
from penblend.inference.chat import Chat
from penblend.pretrained.config import LanguageSettings
from penblend.pretrained.examples import (
    Pair,
    StyleExamples,
    mirrored_pairs,
    shuffled,
)
from penblend.pretrained.preparation import form_of
from penblend.pretrained.prompts import PLAIN, biased, into_styles
from penblend.pretrained.response_cache import ResponseCache
from penblend.protocols import CandidateSet
from penblend.text.folding import natural
from penblend.text.protected import Protected
from penblend.text.quotation import without_unpaired_marks

_FITTED = 4000  # sentences, for the probe
_READ = 20_000  # sentences of a style, at most
_ROUND = 32  # sentences that the teacher is asked about at once
_FEWEST_ROUNDS = 2  # and one for each style, so that there are examples to choose from
_TRIAL = 16  # sentences of a style, to see whether it survives plain English
_USUAL_WORDS = range(4, 19)  # a teacher is slow, and loses parts of a longer sentence
_INNER_CAPITAL = re.compile(r"[^.!?] [A-Z][a-z]")
_SORTED = 200  # sentences, since a student must meet names in the rest
_SURVIVES = 0.88  # the share of the probe's score that is left in plain English
_PLAINLY_IN_STYLE = 0.8  # the probe's score
_FEWEST_MIRRORED = 4  # pairs, to show the teacher how a style is turned
_FEWEST_PAIRS = 20  # that a student learns from
_COPY_PENALTY = 1  # in saying a sentence plainly, or the pair would teach copying


class StyledPair(NamedTuple):
    source: str
    text: str
    style: int  # of the text


@dataclass(frozen=True)
class SyntheticPairs:
    training: Sequence[StyledPair]  # for the student; none if there are too few
    shown: Sequence[Sequence[Pair]]  # for the chat model: into each style, the best first
    probe: StyleProbe
    allowed: tuple[str, ...]  # the kinds of change in meaning that the styles make


def teachable(sentences: Sequence[str]) -> list[str]:
    """Keep the sentences of a usual length, if there are enough, without their stray marks.

    Those with no inner capital come first. One is a name to borrow, or starts a line of verse.
    """
    texts = list(map(without_unpaired_marks, sentences))
    usual = [text for text in texts if len(text.split()) in _USUAL_WORDS]
    kept = usual if len(usual) >= _FEWEST_PAIRS else texts
    first, rest = kept[:_SORTED], kept[_SORTED:]
    return sorted(first, key=lambda text: bool(_INNER_CAPITAL.search(text))) + rest


def plain_chats(texts: Sequence[str]) -> list[Chat]:
    """Ask for each text in plain English."""
    return [PLAIN.chat(biased(text, -_COPY_PENALTY)) for text in texts]


def sound_pairs(pairs: Sequence[Pair], models: CheckingModels, **judging: Any) -> list[Pair]:
    """Keep the (source, rewrite) pairs that would need no reading."""
    pairs = [pair for pair in pairs if all(pair)]
    judge = VerifyingJudge(Protected(changeable=None), models=models, **judging)
    assessed = judge.assess([CandidateSet(old, {new: 0}) for old, new in pairs])
    found = zip(pairs, chain.from_iterable(map(dict.values, assessed)), strict=True)
    return [pair for pair, (_, fault, concern) in found if not (fault or concern)]


class PairMaker:
    def __init__(
        self,
        corpus: Corpus,
        settings: LanguageSettings,
        models: CheckingModels,
        teacher: ResponseCache,
        seed: int,
    ) -> None:
        self._settings, self._models, self._teacher = settings, models, teacher
        self._styles = [
            (name, StyleExamples(description=corpus.descriptions.get(name, "")))
            for name in corpus.styles
        ]
        form = form_of(corpus)
        texts = [
            [natural(text, *form) for text in shuffled(lines, _READ, seed)]
            for lines in corpus.texts.values()
        ]
        self._fitted = [lines[-(_FITTED // len(texts)) :] for lines in texts]
        self._vectors = list(map(models.encoder, self._fitted))
        self._probe = StyleProbe.fitted(self._fitted, self._vectors)
        self._waiting = list(map(teachable, texts))
        self._mirrored: list[list[Pair]] = []  # into each style, if the styles are to be turned
        self._made: list[list[Pair]] = [[] for _ in texts]  # (a style's own sentence, the reply)

    def make(self, most: int) -> SyntheticPairs:
        """Ask about up to `most` sentences for a student. With 0, make only the examples."""
        if (mirrored := self._mirrored_pairs()) and self._styles_survive():
            self._mirrored = mirrored
        for turn, asked in enumerate(accumulate(self._rounds()), 1):
            if turn >= max(len(self._styles), _FEWEST_ROUNDS) and asked >= most:
                break
        found = self._turned() if self._mirrored else self._said_plainly()
        is_enough = most and len(found.training) >= _FEWEST_PAIRS
        return found if is_enough else replace(found, training=[])

    def _mirrored_pairs(self) -> list[list[Pair]]:
        """Find pairs into each style from the one before it, if the data has them for all."""
        sure = []
        for style, (texts, vectors) in enumerate(zip(self._fitted, self._vectors, strict=True)):
            places = (self._probe(texts, vectors)[:, style] > _PLAINLY_IN_STYLE).nonzero()[:, 0]
            sure.append(([texts[place] for place in places.tolist()], vectors[places]))
        found = [
            mirrored_pairs(sources, targets, old @ new.T)
            for (sources, old), (targets, new) in zip(sure[-1:] + sure, sure, strict=False)
        ]
        return found if all(len(pairs) >= _FEWEST_MIRRORED for pairs in found) else []

    def _styles_survive(self) -> bool:
        shares = []
        for style in 0, 1:
            texts = self._waiting[style][:_TRIAL]
            if (replies := self._teacher.replies(plain_chats(texts))) is None:
                return False
            old, new = (self._scores(side)[:, style].sum() for side in (texts, replies))
            shares.append(float(new / old.clamp(min=1e-3)))
        return fmean(shares) > _SURVIVES

    def _rounds(self) -> Iterator[int]:
        """Ask about each style's next sentences in turn, and yield how many they were."""
        for turn in count():
            style = turn % len(self._styles)
            texts, self._waiting[style] = (
                self._waiting[style][:_ROUND],
                self._waiting[style][_ROUND:],
            )
            if texts:
                chats = self._turning_chats(texts, style) if self._mirrored else plain_chats(texts)
                if (replies := self._teacher.replies(chats)) is None:
                    return
                self._made[style] += zip(texts, replies, strict=True)
                yield len(texts)
            elif not any(self._waiting):
                return

    def _turning_chats(self, texts: Sequence[str], style: int) -> list[Chat]:
        styles = [
            (name, style.model_copy(update={"pairs": pairs}))
            for (name, style), pairs in zip(self._styles, self._mirrored, strict=True)
        ]
        prompt = into_styles(self._next_style(style), styles, self._settings.shown, True)
        return [prompt.chat(biased(text)) for text in texts]

    def _turned(self) -> SyntheticPairs:
        judged = [pair for made in self._made for pair in made[:_ROUND] if all(pair)]
        allowed = tuple(sorted(self._models.usual_changes(judged)))
        training = []
        for style, made in enumerate(self._made):
            weights = self._next_style(style)
            scale = self._probe.scale(self._models.encoder, weights, "claim" in allowed)
            for real, reply in sound_pairs(made, self._models, allowed=allowed, scale=scale):
                following = (style + 1) % len(self._styles)
                training += [StyledPair(reply, real, style), StyledPair(real, reply, following)]
        return SyntheticPairs(training, self._mirrored, self._probe, allowed)

    def _said_plainly(self) -> SyntheticPairs:
        into = [[pair[::-1] for pair in sound_pairs(made, self._models)] for made in self._made]
        training = [StyledPair(*pair, style) for style, pairs in enumerate(into) for pair in pairs]
        # Plain English becomes one more style, so that a lone style has something to be unlike.
        plain = [pair.source for pair in training[: len(self._fitted[0])]]
        vectors = [*self._vectors, self._models.encoder(plain)]
        probe = StyleProbe.fitted([*self._fitted, plain], vectors)
        shown = [self._most_styled_first(pairs, probe, style) for style, pairs in enumerate(into)]
        return SyntheticPairs(training, shown, probe, ())

    def _most_styled_first(
        self, pairs: Sequence[Pair], probe: StyleProbe, style: int
    ) -> list[Pair]:
        """Order pairs by their gain in style. Near copies would teach a chat model to copy."""
        if not pairs:
            return []
        old, new = (
            probe(side, self._models.encoder(side))[:, style] for side in zip(*pairs, strict=True)
        )
        return [pairs[place] for place in (old - new).argsort(stable=True).tolist()]

    def _scores(self, texts: Sequence[str]) -> Tensor:
        return self._probe(texts, self._models.encoder(texts))

    def _next_style(self, style: int) -> list[float]:
        return torch.eye(len(self._styles)).roll(1, 1)[style].tolist()
