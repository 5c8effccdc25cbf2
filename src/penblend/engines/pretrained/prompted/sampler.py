"""Drafts of new sentences: the base goes on with a list of a style's examples."""

from collections.abc import Mapping
from statistics import fmean

import torch

from penblend.corpus.corpus import sentence_hash
from penblend.engines.pretrained.prompted.config import PromptedSettings, Style
from penblend.engines.pretrained.prompted.lists import Lists
from penblend.engines.pretrained.prompted.voices import Voices
from penblend.engines.pretrained.writing.rows import Causal
from penblend.engines.pretrained.writing.sampling import Limits, sampled
from penblend.engines.pretrained.writing.sense import SPARE_DRAWS, doubt, most_tokens
from penblend.engines.pretrained.writing.topics import Topic
from penblend.engines.protocols import Draft, Manner
from penblend.limits import MAX_TOKENS
from penblend.metrics.words import ngrams, words
from penblend.styles.target import Target

_BATCH_ROWS = 64  # each batch sees the examples in a new order
_BORROWED, _FOR_BORROWING = 4, 4  # words in a row from an example; nats, if all are
_DESCRIBED_TOKENS = 24  # the usual length of a style that has no examples


class PromptedSampler:
    selects = blends = takes_a_brief = True
    at_once, for_sameness = 32, 1

    def __init__(
        self, settings: PromptedSettings, causal: Causal, styles: Mapping[str, Style]
    ) -> None:
        self.settings, self.causal, self.styles = settings, causal, list(styles.items())
        self.temperature, self._lists = (
            settings.temperature,
            Lists(causal.prompts, causal.positions),
        )
        examples = [text for style in styles.values() for text in style.examples]
        self._seen = set(map(sentence_hash, examples))
        self._phrases = {gram for text in examples for gram in ngrams(words(text), _BORROWED)}

    def surplus(self, target: Target) -> float:
        return self.settings.draws

    def draw(self, target: Target, count: int, manner: Manner) -> list[Draft]:
        causal, prompts, brief = self.causal, self.causal.prompts, manner.brief
        used = {style: weight for style, weight in enumerate(target.weights) if weight}
        count = round(count * SPARE_DRAWS) if manner.steered else count
        count = min(count, max(_BATCH_ROWS // brief.sentences // len(used), 1))
        start = prompts.encode([brief.start])[0] if brief.start else []
        lists = [self._prompt(style, manner) + start for style in used]
        voices = [causal.started(t[:-1], causal.embedded([t[-1:]] * count)) for t in lists]
        steps = Voices(voices, list(used.values())) if target.is_blend else voices[0]
        room = causal.positions - max(map(len, lists))
        usual = sum(weight * self._usual_length(style) for style, weight in used.items())
        longest = min(brief.sentences * most_tokens(usual, manner, MAX_TOKENS), room)
        limits = Limits(brief.sentences, longest, self.settings.min_p, bool(start))
        topic, drafts = Topic(brief.about, prompts), []
        steering = topic.leans if manner.steered else None
        for line in sampled(steps, prompts, manner.decoding, limits, steering):
            text = prompts.decode(start + line.tokens)
            misfit = (
                topic.misfit(text) + self._borrowing(text) + doubt(line, brief.sentences, usual)
            )
            drafts.append(Draft(text, line.ended, misfit * manner.steered))
        return drafts

    def invents_a_word(self, text: str) -> bool:
        return False

    def was_trained_on(self, text: str) -> bool:
        return sentence_hash(text) in self._seen

    def _prompt(self, place: int, manner: Manner) -> list[int]:
        name, style = self.styles[place]
        order = torch.randperm(len(style.examples), generator=manner.decoding.generator).tolist()
        return self._lists.prompt(name, style, order[: self.settings.shown], manner.brief.about)

    def _usual_length(self, place: int) -> float:
        lengths = list(map(len, self.causal.prompts.encode(self.styles[place][1].examples)))
        return fmean(lengths or [_DESCRIBED_TOKENS])

    def _borrowing(self, text: str) -> float:
        grams = ngrams(words(text), _BORROWED)
        return _FOR_BORROWING * sum(gram in self._phrases for gram in grams) / max(len(grams), 1)
