"""Drafts of new sentences: a draw from the styles' Gaussians leads the base's text."""

from collections.abc import Mapping
from statistics import fmean

import torch
from torch import Tensor

from penblend.engines.pretrained.styled.config import StyledSettings
from penblend.engines.pretrained.styled.markers import Markers
from penblend.engines.pretrained.styled.prefix import PREFIX_TOKENS, Prefix
from penblend.engines.pretrained.writing.rows import Causal
from penblend.engines.pretrained.writing.sampling import Limits, Line, sampled
from penblend.engines.pretrained.writing.topics import Topic
from penblend.engines.protocols import Draft, Manner
from penblend.engines.seen import Seen
from penblend.styles.target import Target

_BATCH_ROWS = 128
_FOR_A_BLEND = 2  # times the draws


class StyledSampler:
    selects = blends = takes_a_brief = True
    at_once = 64

    def __init__(
        self, settings: StyledSettings, causal: Causal, prefix: Prefix, text: Mapping[str, Tensor]
    ) -> None:
        self.settings, self.causal, self.prefix, self.text = settings, causal, prefix, text
        self.temperature, self._seen = settings.temperature, Seen(text["seen"].numpy())

    def surplus(self, target: Target) -> float:
        return self.settings.draws * (_FOR_A_BLEND if target.is_blend else 1)

    def draw(self, target: Target, count: int, manner: Manner) -> list[Draft]:
        prompts, brief, settings = self.causal.prompts, manner.brief, self.settings
        count = min(count, _BATCH_ROWS // brief.sentences)
        about, start = (prompts.encode([t])[0] if t else [] for t in (brief.about, brief.start))
        shape = count, len(target.weights) if manner.independent else 1, settings.latent
        noise = torch.randn(shape, generator=manner.decoding.generator)
        leading = self.prefix(self.prefix.prior.blend(torch.tensor(target.weights), noise))
        begun = self.causal.embedded([start]).expand(count, -1, -1)
        shared = prompts.opening + about
        steps = self.causal.started(shared, torch.cat([leading.to(begun), begun], 1))
        markers = Markers(self.text["tokens"], self.text["counts"], prompts.size, target.weights)
        topic = Topic(brief.about, prompts)

        def steering(lines: list[Line], options: Tensor) -> Tensor:
            leans = topic.leans(lines, options)
            return leans + markers.leans(lines, options) if target.is_blend else leans

        room = self.causal.positions - len(shared) - PREFIX_TOKENS - len(start)
        longest = min(brief.sentences * settings.longest, room)
        limits = Limits(brief.sentences, longest, settings.min_p, bool(start))
        lines = sampled(
            steps, prompts, manner.decoding, limits, steering if manner.steered else None
        )
        drafts = []
        for line in lines:
            text = prompts.decode(start + line.tokens)
            misfit = markers.misfit(line.tokens) + topic.misfit(text) + fmean(line.surprises)
            drafts.append(Draft(text, line.ended, misfit * manner.steered))
        return drafts

    def invents_a_word(self, text: str) -> bool:
        return False

    def was_trained_on(self, text: str) -> bool:
        return self._seen.has_sentence(text)
