"""Candidate rewrites from a chat model: a first attempt, and a second that names its fault."""

from collections.abc import Callable, Sequence
from functools import cached_property

from penblend.inference.chat import BiasedSource, Chat, ChatBackend
from penblend.pretrained.few_shot import StylePrompt
from penblend.pretrained.keep_rates import KeepRates
from penblend.pretrained.prompts import FewShotPrompt
from penblend.protocols import Candidate, Proposal, Request, Source
from penblend.text.faults import Fault, Kind
from penblend.text.languages import CHECKED_LANGUAGES, ENGLISH, language_of
from penblend.text.metrics.words import word_parts

_PENALTY_FOR_STRENGTH = 1.5  # on copying a word, for each unit of strength over 1
_PENALTY_FOR_A_PARAPHRASE = 1.5
_PENALTY_FOR_TIMIDITY = 1.5  # in a second attempt, where the first changed too little
_BONUS_FOR_FIDELITY = 1  # in a second attempt, where the first changed too much
_BONUS_FOR_A_PROTECTED_WORD = 4  # in a second attempt, where the first lost a term
_BONUS_FOR_A_QUOTED_WORD = 8  # since a whole run of them must stay
_TOO_TIMID = Kind.NO_CHANGE, Kind.NOT_IN_STYLE
_MILD, _STRONG = 0.7, 1.5  # strengths, beyond which the request says so in words
# What a second request says of each fault. Its detail goes in the braces.
_REMEDIES = {
    Kind.LOST_TERM: 'keeping "{}" and every other name and number',
    Kind.STILL_HAS: 'with no "{}" left',
    Kind.CURRENCY: "naming no currency",
    Kind.LOST: "leaving nothing out",
    Kind.ADDED: "adding nothing",
    Kind.MARKUP: "adding no link or placeholder",
    Kind.NO_SALUTATION: "as a greeting or a sign-off of a few words",
    Kind.ACTOR: "keeping who speaks and who is spoken to",
    **dict.fromkeys(_TOO_TIMID, "changing every part of it"),
}
_FAITHFULLY = "saying exactly the same, with nothing added or left out"


def copy_bias(
    source: Source, request: Request, rates: KeepRates, bias: float, protected_bias: float
) -> BiasedSource:
    """Bias each word as the pairs and the strength ask. No protected word is penalised."""
    bias -= _PENALTY_FOR_STRENGTH * (request.options.strength - 1)
    bias -= _PENALTY_FOR_A_PARAPHRASE if request.options.paraphrase else 0
    text = " ".join(source.text.split())
    biases = [rates.bias(word) + bias for word in text.split()]
    if protected := request.protected:
        floors = dict.fromkeys(protected.spans(text), protected_bias)
        floors |= dict.fromkeys(source.context.spans(text), _BONUS_FOR_A_PROTECTED_WORD)
        floors |= dict.fromkeys(protected.quotations(text), _BONUS_FOR_A_QUOTED_WORD)
        for (start, end), floor in floors.items():
            for place in range(text.count(" ", 0, start), text.count(" ", 0, end) + 1):
                biases[place] = max(biases[place], floor)
    return BiasedSource(text, biases)


class ChatProposer:
    """Its prompt is made when it is first needed, since that may ask the model for pairs."""

    def __init__(
        self,
        backend: ChatBackend,
        prompt: Callable[[], StylePrompt],
        request: Request,
        candidates: int,
        boldness: float,
    ) -> None:
        self._backend, self._make_prompt, self._request = backend, prompt, request
        self._width, self._boldness = request.width(candidates), boldness

    def propose(self, sources: Sequence[Source]) -> list[Proposal]:
        """Ask for each source's rewrite."""
        chats = [self._chat(s, self._manner, prompt=self._first(s.text)) for s in sources]
        return self._proposals(sources, chats)

    def retry(self, sources: Sequence[Source]) -> list[Proposal]:
        """Ask again in an unlike way, which answers what was wrong with the first rewrite."""
        return self._proposals(sources, [self._second_chat(source) for source in sources])

    @cached_property
    def _prompt(self) -> StylePrompt:
        return self._make_prompt()

    @property
    def _manner(self) -> str:
        strength = self._request.options.strength
        if strength < _MILD:
            return "changing as few words as you can"
        return "thoroughly, in new words" if strength > _STRONG else ""

    def _first(self, source: str) -> FewShotPrompt | None:
        return self._prompt.first if self._language(source) == ENGLISH else None

    def _second_chat(self, source: Source) -> Chat:
        kind, term = source.refused.fault if source.refused else Fault(Kind.NO_REPLY)
        manner = _REMEDIES.get(kind, _FAITHFULLY).format(term.strip('"“”'))
        if kind == Kind.LOST_TERM:
            return self._chat(source, manner, 0, _BONUS_FOR_A_PROTECTED_WORD)
        if kind in _TOO_TIMID and self._prompt.bolder and self._language(source.text) == ENGLISH:
            return self._chat(source, self._manner, prompt=self._prompt.bolder)
        if self._first(source.text):
            return self._chat(source, self._manner)
        if kind in (*_TOO_TIMID, Kind.STILL_HAS):
            unwanted = self._prompt.rates.unwanted()
            if unwanted & set(word_parts(source.text)):
                return self._chat(source, manner)._replace(avoided=tuple(sorted(unwanted)))
            return self._chat(source, manner, -_PENALTY_FOR_TIMIDITY)
        return self._chat(source, manner, 0 if kind in _REMEDIES else _BONUS_FOR_FIDELITY)

    def _chat(
        self,
        source: Source,
        manner: str,
        bias: float = 0,
        protected_bias: float = 0,
        prompt: FewShotPrompt | None = None,
    ) -> Chat:
        prompt, also = prompt or self._prompt.prompt, self._request.options.also
        bias -= self._boldness + prompt.boldness
        biased = copy_bias(source, self._request, self._prompt.rates, bias, protected_bias)
        asked = ""
        if (language := self._language(source.text)) != ENGLISH:
            asked += f" in {CHECKED_LANGUAGES.get(language, 'its own language')}"
        asked += f" ({also})" if also else ""
        terms = " and ".join(f'"{term}"' for term in source.context.terms)
        asked += "".join(
            f", {part}" for part in (manner, terms and f"still saying {terms}") if part
        )
        if title := source.context.title:
            after = f', after "{before}"' if (before := source.context.before) else ""
            prompt = prompt._replace(request=f'(From "{title}"{after}) {prompt.request}')
        return prompt.chat(biased, asked)

    def _language(self, source: str) -> str:
        protected = self._request.protected
        return language_of(source, protected.language if protected else ENGLISH)

    def _proposals(self, sources: Sequence[Source], chats: Sequence[Chat]) -> list[Proposal]:
        proposals, finished = self._backend.complete(chats, self._width), self._prompt.finished
        return [
            Proposal([Candidate(finished(source, text), p) for text, p in answers], fault)
            for source, (answers, fault) in zip(sources, proposals, strict=True)
        ]
