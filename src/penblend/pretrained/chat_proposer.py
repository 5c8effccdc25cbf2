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
    Kind.ACTOR: "keeping who speaks and who is spoken to",
    **dict.fromkeys(_TOO_TIMID, "changing every part of it"),
}
_FAITHFULLY = "saying exactly the same, with nothing added or left out"


def copy_bias(
    source: str, request: Request, rates: KeepRates, bias: float, protected_bias: float
) -> BiasedSource:
    """Bias each word as the pairs and the strength ask. No protected word is penalised."""
    bias -= _PENALTY_FOR_STRENGTH * (request.options.strength - 1)
    bias -= _PENALTY_FOR_A_PARAPHRASE if request.options.paraphrase else 0
    text = " ".join(source.split())
    biases = [rates.bias(word) + bias for word in text.split()]
    if protected := request.protected:
        floors = dict.fromkeys(protected.spans(text), protected_bias)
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
        texts = (source.text for source in sources)
        return self._proposals([self._chat(t, self._manner, prompt=self._first(t)) for t in texts])

    def retry(self, sources: Sequence[Source]) -> list[Proposal]:
        """Ask again in an unlike way, which answers what was wrong with the first rewrite."""
        return self._proposals([self._second_chat(source) for source in sources])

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
            return self._chat(source.text, manner, 0, _BONUS_FOR_A_PROTECTED_WORD)
        if self._first(source.text):
            return self._chat(source.text, self._manner)
        if kind in (*_TOO_TIMID, Kind.STILL_HAS):
            unwanted = self._prompt.rates.unwanted()
            if unwanted & set(word_parts(source.text)):
                return self._chat(source.text, manner)._replace(avoided=tuple(sorted(unwanted)))
            return self._chat(source.text, manner, -_PENALTY_FOR_TIMIDITY)
        return self._chat(source.text, manner, 0 if kind in _REMEDIES else _BONUS_FOR_FIDELITY)

    def _chat(
        self,
        source: str,
        manner: str,
        bias: float = 0,
        protected_bias: float = 0,
        prompt: FewShotPrompt | None = None,
    ) -> Chat:
        rates, request, also = self._prompt.rates, "Rewrite", self._request.options.also
        biased = copy_bias(source, self._request, rates, bias - self._boldness, protected_bias)
        if (language := self._language(source)) != ENGLISH:
            request += f" in {CHECKED_LANGUAGES.get(language, 'its own language')}"
        request += f" ({also})" if also else ""
        return (prompt or self._prompt.prompt).chat(
            biased, ", ".join(filter(None, [request, manner]))
        )

    def _language(self, source: str) -> str:
        protected = self._request.protected
        return language_of(source, protected.language if protected else ENGLISH)

    def _proposals(self, chats: Sequence[Chat]) -> list[Proposal]:
        proposals = self._backend.complete(chats, self._width)
        return [
            Proposal([Candidate(self._finished(chat.source_text, t), p) for t, p in answers], fault)
            for chat, (answers, fault) in zip(chats, proposals, strict=True)
        ]

    def _finished(self, source: str, text: str) -> str:
        for finish in self._prompt.finishing:
            text = finish(source, text)
        return text
