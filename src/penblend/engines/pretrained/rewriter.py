"""Rewriting sentences with a fine-tuned model: one search, and a choice among what it found."""

import math
from collections.abc import Sequence
from functools import partial

from penblend.corpus.corpus import tidy
from penblend.engines.pretrained.config import PretrainedConfig
from penblend.engines.pretrained.copying import Copying
from penblend.engines.pretrained.cues import cue, measured_controls
from penblend.engines.pretrained.prompts import Tokens
from penblend.engines.pretrained.runtime import Runtime
from penblend.engines.pretrained.search import Beam, Task
from penblend.engines.protocols import IsSound, Proposal, Request, Verdict
from penblend.errors import PenblendError
from penblend.metrics.words import bare_words, words
from penblend.styles.controls import measured_only
from penblend.styles.target import Controls

# All in nats
_PER_STRENGTH = 2  # against copying, for each factor of e
_MARGIN = 4
_FOR_NO_CHANGE = 3
_FOR_A_MISFIT = 0.7  # a word more or fewer than the controls ask for
_FOR_A_PROTECTED_TOKEN = 12

_SPARE_TOKENS = 16


class PretrainedRewriter:
    def __init__(self, config: PretrainedConfig, runtime: Runtime, request: Request) -> None:
        if request.guidance:
            raise PenblendError("Guidance needs the recipe default. Here, raise the strength.")
        self.runtime, self.request, to = runtime, request, request.target.style
        self.controls = measured_only(request.target.attributes)
        values = _attribute_values(config, request.target.attributes, backward=not to)
        self.cue = cue(not to, values, self.controls)
        plain = request.protected is None
        width = request.width(config.settings.candidates)
        self.beam = Beam(width, _MARGIN + math.log(request.wanted))
        # A control says how much to change, and the model was told of it.
        usual = (
            0 if plain or self.controls else config.settings.boldness * config.copy_penalties[to]
        )
        self.penalty = usual + _PER_STRENGTH * math.log(request.strength or 1)
        self._nats: dict[tuple[str, str], float] = {}  # of the latest (source, candidate) pairs

    def propose(self, sources: Sequence[str]) -> list[Proposal]:
        self._nats.clear()
        if self.request.origin == self.request.target.style:
            return [Proposal([], "it is in that style already") for _ in sources]
        prompts, protected = self.runtime.prompts, self.request.protected
        encoded = zip(sources, prompts.encode(sources), strict=True)
        readable = {source: tokens for source, tokens in encoded if prompts.spells(tokens)}
        found = self._candidates(readable, locked=False)
        if protected:
            # Locking at once would stop a term from moving, as a change of voice must move it.
            losing = {
                source: readable[source]
                for source, texts in found.items()
                if texts and all(protected.lost(source, text) or text == source for text in texts)
                if protected.lost(source, texts[0])
            }
            found |= {s: new for s, new in self._candidates(losing, locked=True).items() if new}
        return [
            Proposal(found[source], "" if found[source] else "the rewrite would be garbled")
            if source in found
            else Proposal([], "the base cannot spell some of its characters")
            for source in sources
        ]

    def ranked(
        self, sources: Sequence[str], candidates: Sequence[Sequence[str]], is_sound: IsSound
    ) -> list[Verdict]:
        ranked = []
        for source, texts in zip(sources, candidates, strict=True):
            best = [*sorted(texts, key=partial(self._cost, source)), source]
            sound = (text for text in best[: best.index(source)] if is_sound(source, text))
            ranked.append(Verdict({text: -self._cost(source, text) for text in sound}))
        return ranked

    def _candidates(self, sources: dict[str, Tokens], locked: bool) -> dict[str, list[str]]:
        prompts = self.runtime.prompts
        tasks = [self._task(source, tokens, locked) for source, tokens in sources.items()]
        found = {}
        for source, hypotheses in zip(sources, self.runtime.run(tasks, self.beam), strict=True):
            copy = prompts.decode(sources[source])  # a tokenizer may respell some characters
            texts = [prompts.decode(hypothesis.tokens[:-1]) for hypothesis in hypotheses]
            texts = [source if text == copy else text for text in texts]
            for text, hypothesis in reversed(list(zip(texts, hypotheses, strict=True))):
                self._nats[source, text] = hypothesis.nats
            found[source] = list(dict.fromkeys(texts))
        return found

    def _task(self, source: str, tokens: Tokens, locked: bool) -> Task:
        prompts = self.runtime.prompts
        leans = [0 if prompts.continues_word(token) else -self.penalty for token in tokens]
        held = []
        if locked and self.request.protected:
            ends = [len(prompts.decode(tokens[:count])) for count in range(len(tokens) + 1)]
            for start, end in self.request.protected.spans(tidy(source)):
                places = [n for n in range(len(tokens)) if ends[n] < end and ends[n + 1] > start]
                held += places[:1]
                for place in places:
                    leans[place] = _FOR_A_PROTECTED_TOKEN
        wanted = math.floor(self.controls.get("length", 0) * len(tokens))
        longest = max(wanted, 2 * len(tokens)) + _SPARE_TOKENS
        return Task(prompts.prompt(self.cue, tokens), Copying(tokens, leans, held), longest, wanted)

    def _cost(self, source: str, text: str) -> float:
        old, measured = words(source), measured_controls(source, text)
        misfit = sum(abs(measured[name] - wanted) for name, wanted in self.controls.items())
        return (
            _FOR_NO_CHANGE * self.request.strength * (bare_words(source) == bare_words(text))
            + _FOR_A_MISFIT * misfit * len(old)
            - self._nats[source, text]
        )


def _attribute_values(config: PretrainedConfig, controls: Controls, backward: bool) -> list[str]:
    """An attribute that is not given takes the value that changes the text least."""
    given = {n: str(controls[name]) for n, name in enumerate(config.attributes) if name in controls}
    if backward and given:
        raise PenblendError(
            f"The attributes describe {config.styles[1]!r}, so they cannot steer a rewrite to "
            f"{config.styles[0]!r}."
        )
    nearest = max(config.combinations, key=lambda row: sum(row[n] == v for n, v in given.items()))
    return [] if backward else [given.get(n, value) for n, value in enumerate(nearest)]
