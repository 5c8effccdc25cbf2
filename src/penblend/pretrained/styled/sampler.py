"""Drafts of new sentences: a draw from the styles' Gaussians leads the base's text."""

from statistics import fmean

import torch
from torch import Tensor

from penblend.corpus.styles.target import Target
from penblend.inference.runtime import Runtime
from penblend.inference.sampling import Limits, Line, sampled
from penblend.inference.steps import Steps
from penblend.inference.tokenizer import Tokens
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.styled.markers import Markers
from penblend.pretrained.styled.parts import StyledParts
from penblend.pretrained.styled.phrases import completes_a_phrase
from penblend.pretrained.styled.voices import Blend, OneVoice
from penblend.pretrained.topics import topic_penalty, topic_words
from penblend.protocols import Draft, SamplingParams
from penblend.text.folding import natural
from penblend.training.tokens.seen import Seen

_BATCH_ROWS = 256
_FOR_A_BLEND = 2  # times the draws
_SPARE_DRAWS = 1.25  # since some run out of room, and a second batch is slow
_BEST_LENGTH, _MOST_LENGTH, _SPARE_TOKENS = 0.87, 1.4, 3  # of the style's usual length
_FOR_LENGTH, _FOR_THE_TOPIC = 2, 3
_RECENT = 30  # tokens
_FOR_A_REPEAT, _FOR_A_STOCK_PHRASE = 2, 1.2


class StyledSampler:
    selects = blends = takes_constraints = True
    at_once, similarity_penalty = 64, 1.5

    def __init__(self, config: LanguageConfig, runtime: Runtime, parts: StyledParts) -> None:
        self.settings, self.runtime, self.prefix = config.settings, runtime, parts.prefix
        text = parts.text
        self.temperature, self._seen = config.settings.temperature, Seen(text.seen.numpy())
        self._markers = Markers(text.tokens, text.counts, config.sentences, runtime.tokenizer)
        self._phrases = text.phrases
        # Lower case alone may be someone's own way of writing.
        self._form = config.lower_cased and config.tokenised, config.tokenised

    def surplus(self, target: Target) -> float:
        return self.settings.draws * (_FOR_A_BLEND if target.is_blend else 1)

    def draw(self, target: Target, count: int, params: SamplingParams) -> list[Draft]:
        tokenizer, constraints = self.runtime.tokenizer, params.constraints
        weights, longest = torch.tensor(target.weights), self.settings.longest
        count = round(count * _SPARE_DRAWS) if params.steered else count
        count = min(count, _BATCH_ROWS // constraints.sentences)
        voice = (
            Blend(self._markers, weights, count, params.decoding.generator)
            if target.is_blend and params.steered
            else OneVoice(self._markers, weights, count)
        )
        start = tokenizer.encode([constraints.start])[0] if constraints.start else []
        topic = [tokens[0] for tokens in tokenizer.encode(topic_words(constraints.about))]
        usual = float(weights @ self._markers.lengths)

        def steering(lines: list[Line], options: Tensor) -> Tensor:
            logit_bias = _topic_bias(topic, lines, options) + voice.logit_bias(lines, options)
            is_a_word = self._markers.letters[options] > 0
            stock = completes_a_phrase(self._phrases, lines, options) & is_a_word
            repeats = self._repeats(lines, options)
            return logit_bias - _FOR_A_REPEAT * repeats - _FOR_A_STOCK_PHRASE * stock

        steps, room = self._started(voice, start, params)
        if params.steered:
            longest = min(round(_MOST_LENGTH * usual) + _SPARE_TOKENS, longest)
        tokens = min(constraints.sentences * longest, room)
        min_p = self.settings.min_p * voice.evenness**2  # or a lesser voice's words are all cut off
        limits = Limits(constraints.sentences, tokens, min_p, bool(start))
        lines = sampled(
            steps, tokenizer, params.decoding, limits, steering if params.steered else None
        )
        drafts = []
        for line in lines:
            text = tokenizer.decode(start + line.tokens)
            penalty = voice.penalty(line.tokens) + topic_penalty(constraints.about, text)
            penalty += _nonsense_penalty(line, constraints.sentences, usual)
            text = natural(text, *self._form)
            drafts.append(Draft(text, line.ended, penalty * params.steered))
        return drafts

    def _started(
        self, voice: OneVoice | Blend, start: Tokens, params: SamplingParams
    ) -> tuple[Steps, int]:
        """Have each row read any topic, its prefix and the start. Say how much room is left."""
        runtime, about, count = self.runtime, params.constraints.about, len(voice.weights)
        generator = params.decoding.generator
        leading = self.prefix(self.prefix.prior.draw(voice.weights, params.independent, generator))
        subjects, begun = map(runtime.embed, (voice.subjects.tolist(), [start] * count))
        by_row = torch.cat([subjects, leading.to(begun), begun], 1)
        shared = runtime.tokenizer.opening + (runtime.tokenizer.encode([about])[0] if about else [])
        return runtime.start(shared, by_row), runtime.positions - len(shared) - by_row.shape[1]

    def _repeats(self, lines: list[Line], options: Tensor) -> Tensor:
        """Count 1 for an option that would repeat an uncommon token, and 1 for a pair of tokens."""
        recent = options.new_tensor([line.tokens[-_RECENT:] for line in lines])
        same = options[:, :, None] == recent[:, None]
        pairs = same[:, :, 1:] & (recent[:, :-1] == recent[:, -1:])[:, None]
        return (same.any(2) & ~self._markers.is_common[options]).float() + pairs.any(2)

    def invents_a_word(self, text: str) -> bool:
        return False

    def was_trained_on(self, text: str) -> bool:
        return self._seen.has_sentence(text)


def _nonsense_penalty(line: Line, sentences: int, usual: float) -> float:
    """A small model's line makes sense less often if its length is odd or its words unlikely."""
    length = len(line.tokens) / sentences / usual
    return _FOR_LENGTH * abs(length - _BEST_LENGTH) + fmean(line.surprises or [0])


def _topic_bias(topic: Tokens, lines: list[Line], options: Tensor) -> Tensor:
    """Favour the first tokens of the topic's words, in each line that has none of them yet."""
    unnamed = torch.tensor([set(topic).isdisjoint(line.tokens) for line in lines])
    return _FOR_THE_TOPIC * (torch.isin(options, options.new_tensor(topic)) & unnamed[:, None])
