"""Drafts of new sentences: a draw from the styles' Gaussians leads the base's text."""

from collections.abc import Mapping

import torch
from torch import Tensor

from penblend.engines.pretrained.prompts import Tokens
from penblend.engines.pretrained.steps import Steps
from penblend.engines.pretrained.styled.config import StyledConfig
from penblend.engines.pretrained.styled.markers import Markers
from penblend.engines.pretrained.styled.phrases import completes_a_phrase
from penblend.engines.pretrained.styled.prefix import Prefix
from penblend.engines.pretrained.styled.voices import Blend, OneVoice
from penblend.engines.pretrained.writing.rows import Causal
from penblend.engines.pretrained.writing.sampling import Limits, Line, sampled
from penblend.engines.pretrained.writing.sense import SPARE_DRAWS, doubt, most_tokens
from penblend.engines.pretrained.writing.topics import Topic
from penblend.engines.protocols import Draft, Manner
from penblend.engines.seen import Seen
from penblend.styles.target import Target

_BATCH_ROWS = 256
_FOR_A_BLEND = 2  # times the draws
_RECENT = 30  # tokens
_FOR_A_REPEAT, _FOR_A_STOCK_PHRASE = 2, 1.2


class StyledSampler:
    selects = blends = takes_a_brief = True
    at_once, for_sameness = 64, 1.5

    def __init__(
        self, config: StyledConfig, causal: Causal, prefix: Prefix, text: Mapping[str, Tensor]
    ) -> None:
        self.settings, self.causal, self.prefix = config.settings, causal, prefix
        self.temperature, self._seen = config.settings.temperature, Seen(text["seen"].numpy())
        self._markers = Markers(text["tokens"], text["counts"], config.sentences, causal.prompts)
        self._phrases = text["phrases"]

    def surplus(self, target: Target) -> float:
        return self.settings.draws * (_FOR_A_BLEND if target.is_blend else 1)

    def draw(self, target: Target, count: int, manner: Manner) -> list[Draft]:
        prompts, brief, weights = self.causal.prompts, manner.brief, torch.tensor(target.weights)
        count = round(count * SPARE_DRAWS) if manner.steered else count
        count = min(count, _BATCH_ROWS // brief.sentences)
        voice = (
            Blend(self._markers, weights, count, manner.decoding.generator)
            if target.is_blend and manner.steered
            else OneVoice(self._markers, weights, count)
        )
        start, topic = (
            prompts.encode([brief.start])[0] if brief.start else [],
            Topic(brief.about, prompts),
        )
        usual = float(weights @ self._markers.lengths)

        def steering(lines: list[Line], options: Tensor) -> Tensor:
            leans = topic.leans(lines, options) + voice.leans(lines, options)
            is_a_word = self._markers.letters[options] > 0
            stock = completes_a_phrase(self._phrases, lines, options) & is_a_word
            repeats = self._repeats(lines, options)
            return leans - _FOR_A_REPEAT * repeats - _FOR_A_STOCK_PHRASE * stock

        steps, room = self._started(voice, start, manner)
        tokens = min(brief.sentences * most_tokens(usual, manner, self.settings.longest), room)
        min_p = self.settings.min_p * voice.evenness**2  # or a lesser voice's words are all cut off
        limits = Limits(brief.sentences, tokens, min_p, bool(start))
        lines = sampled(
            steps, prompts, manner.decoding, limits, steering if manner.steered else None
        )
        drafts = []
        for line in lines:
            text = prompts.decode(start + line.tokens)
            misfit = voice.misfit(line.tokens) + topic.misfit(text)
            misfit += doubt(line, brief.sentences, usual)
            drafts.append(Draft(text, line.ended, misfit * manner.steered))
        return drafts

    def _started(self, voice: OneVoice | Blend, start: Tokens, manner: Manner) -> tuple[Steps, int]:
        """Rows that have read any topic, their prefix and the start; and the room left to them."""
        causal, about, (count, styles) = self.causal, manner.brief.about, voice.weights.shape
        shape = count, styles if manner.independent else 1, self.settings.latent
        noise = torch.randn(shape, generator=manner.decoding.generator)
        leading = self.prefix(self.prefix.prior.blend(voice.weights, noise))
        subjects, begun = map(causal.embedded, (voice.subjects.tolist(), [start] * count))
        own = torch.cat([subjects, leading.to(begun), begun], 1)
        shared = causal.prompts.opening + (causal.prompts.encode([about])[0] if about else [])
        return causal.started(shared, own), causal.positions - len(shared) - own.shape[1]

    def _repeats(self, lines: list[Line], options: Tensor) -> Tensor:
        """1 for an option that would repeat an uncommon token, and 1 for a pair of tokens."""
        recent = options.new_tensor([line.tokens[-_RECENT:] for line in lines])
        same = options[:, :, None] == recent[:, None]
        pairs = same[:, :, 1:] & (recent[:, :-1] == recent[:, -1:])[:, None]
        return (same.any(2) & ~self._markers.is_common[options]).float() + pairs.any(2)

    def invents_a_word(self, text: str) -> bool:
        return False

    def was_trained_on(self, text: str) -> bool:
        return self._seen.has_sentence(text)
