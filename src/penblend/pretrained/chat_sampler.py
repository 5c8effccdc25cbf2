"""Drafts of new sentences from a chat model, which is shown a style's examples."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from statistics import fmean

import torch

from penblend.checks.models import CheckingModels
from penblend.corpus.corpus import sentence_hash
from penblend.corpus.styles.target import Target
from penblend.inference.chat import Chat, ChatBackend, Message
from penblend.pretrained.chat_blends import ChatBlend
from penblend.pretrained.config import LanguageSettings
from penblend.pretrained.examples import StyleExamples
from penblend.pretrained.prompts import style_in_words
from penblend.pretrained.topics import topic_penalty
from penblend.protocols import ContentConstraints, Draft, SamplingParams
from penblend.text.languages import ENGLISH
from penblend.text.limits import MAX_TOKENS, MIN_SENTENCES_A_STYLE
from penblend.text.metrics.words import ngrams, words

_BATCH_ROWS = 32  # each batch is shown other examples, or its drafts would be alike
_FOR_A_BLEND = 1.5  # times the draws
_BORROWED_WORDS = 4  # in a row, which count as taken from an example
_BORROWING_PENALTY = 4  # if all of a draft is
_USUAL_BYTES = 90  # of a sentence, in a style that has no examples
_SURPRISE_A_BYTE = 0.18  # nats. A draft with less is short or recited, and with more it rambles.
_TOKENS_A_BYTE, _SPARE_TOKENS = 0.4, 12  # which leave room for twice the usual length


class ChatSampler:
    selects = blends = takes_constraints = True
    at_once, similarity_penalty = _BATCH_ROWS, 1

    def __init__(
        self,
        backend: ChatBackend,
        settings: LanguageSettings,
        styles: Mapping[str, StyleExamples],
        models: CheckingModels,
    ) -> None:
        self._backend, self._settings, self._styles = backend, settings, list(styles.items())
        self._models, self._blend = models, lru_cache(1)(self._blend_of)
        self.temperature = settings.temperature
        examples = [text for style in styles.values() for text in style.examples]
        self._seen = set(map(sentence_hash, examples))
        self._phrases = {gram for t in examples for gram in ngrams(words(t), _BORROWED_WORDS)}

    def surplus(self, target: Target) -> float:
        return self._settings.draws * (_FOR_A_BLEND if target.is_blend else 1)

    def draw(self, target: Target, count: int, params: SamplingParams) -> list[Draft]:
        constraints, decoding = params.constraints, params.decoding
        if params.steered and not constraints.start and (blend := self._blend(*target.weights)):
            return self._blended(blend, count, params)
        chat = self._chat(target, constraints, decoding.generator)
        usual = constraints.sentences * self._usual_bytes(target)
        if params.steered:  # a whole batch waits for its longest draft
            chat = chat._replace(max_tokens=round(_TOKENS_A_BYTE * usual) + _SPARE_TOKENS)
        params = replace(params, decoding=replace(decoding, min_p=self._settings.min_p))
        drafts = []
        for replies in self._backend.sample([chat] * min(count, _BATCH_ROWS), params):
            text, logprob = replies[0] if replies else ("", 0)
            penalty = self._penalty(text, constraints)
            penalty += abs(1 + logprob / (_SURPRISE_A_BYTE * usual))
            is_whole = bool(text) and text.startswith(constraints.start)
            drafts.append(Draft(text, is_whole, penalty if params.steered else 0))
        return drafts

    def invents_a_word(self, text: str) -> bool:
        return False

    def was_trained_on(self, text: str) -> bool:
        return sentence_hash(text) in self._seen

    def _blend_of(self, *weights: float) -> ChatBlend | None:
        """Without English examples of each style, a mixture can only be asked for."""
        sizes = [len(style.examples) for _, style in compress(self._styles, weights)]
        if len(sizes) < 2 or min(sizes) < MIN_SENTENCES_A_STYLE or self._models.language != ENGLISH:
            return None
        return ChatBlend(self._styles, weights, self._models.style_encoder)

    def _blended(self, blend: ChatBlend, count: int, params: SamplingParams) -> list[Draft]:
        drafts = self.draw(blend.host, count, params)
        texts = blend.rewritten([draft.text for draft in drafts if draft.ended], self._backend)
        blended = [
            Draft(text, bool(text), far + self._penalty(text, params.constraints))
            for text, far in zip(texts, blend.penalties(texts), strict=True)
        ]
        return blended + [draft for draft in drafts if not draft.ended]

    def _penalty(self, text: str, constraints: ContentConstraints) -> float:
        return topic_penalty(constraints.about, text) + self._borrowing(text)

    def _chat(
        self, target: Target, constraints: ContentConstraints, random: torch.Generator | None
    ) -> Chat:
        """Show the examples as the model's own earlier answers, a blend's styles in turns."""
        used = [(w, *style) for w, style in zip(target.weights, self._styles, strict=True) if w]
        names = list(filter(None, (style_in_words(name, style) for _, name, style in used)))
        wanted = ("a mixture, in every sentence, of " if len(names) > 1 else "") + " and ".join(
            names
        )
        instruction = f"Write in this style: {wanted.rstrip('.')}. " if wanted else ""
        instruction += "Each time, write a new text on a new subject. Reply with that text only."
        examples = [
            style.examples[place]
            for weight, _, style in used
            for place in _drawn(len(style.examples), weight * self._settings.shown, random)
        ]
        messages = [Message("system", instruction)]
        for place in _drawn(len(examples), len(examples), random):
            messages += [Message("user", "Write one."), Message("assistant", examples[place])]
        request = ["Write one." if examples else "Write one sentence."]
        if constraints.sentences > 1:
            request = [f"Write one paragraph of {constraints.sentences} sentences."]
        if constraints.about:
            request.append(f'Its subject is "{constraints.about}".')
        if constraints.start:
            request.append(f'It begins with "{constraints.start}".')
        messages.append(Message("user", " ".join(request)))
        return Chat(messages, constraints.sentences * MAX_TOKENS)

    def _usual_bytes(self, target: Target) -> float:
        return sum(
            weight * fmean([len(text.encode()) for text in style.examples] or [_USUAL_BYTES])
            for weight, (_, style) in zip(target.weights, self._styles, strict=True)
        )

    def _borrowing(self, text: str) -> float:
        grams = ngrams(words(text), _BORROWED_WORDS)
        return (
            _BORROWING_PENALTY * sum(gram in self._phrases for gram in grams) / max(len(grams), 1)
        )


def _drawn(size: int, count: float, random: torch.Generator | None) -> list[int]:
    return torch.randperm(size, generator=random)[: max(round(count), 1)].tolist()
