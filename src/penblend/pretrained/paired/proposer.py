"""Candidate rewrites from a student of pairs."""

import math
from collections.abc import Sequence

from penblend.corpus.corpus import tidy
from penblend.corpus.styles.controls import measured_only
from penblend.corpus.styles.target import Controls
from penblend.errors import PenblendError
from penblend.inference.copying import Copying
from penblend.inference.runtime import Runtime
from penblend.inference.search import Beam, Hypothesis, SearchTask
from penblend.inference.tokenizer import Tokens
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.paired.cues import cue, measured_controls
from penblend.protocols import Candidate, Proposal, Request, Source
from penblend.text.faults import Fault, Kind
from penblend.text.metrics.words import bare_words, words

# These five are in log probability.
_PENALTY_FOR_STRENGTH = 2  # on copying, for each factor of e in the strength
_BEAM_MARGIN = 4
_PENALTY_FOR_NO_CHANGE = 3
_PENALTY_FOR_A_CONTROL = 0.7  # for each word more or fewer than the controls ask for
_BONUS_FOR_A_PROTECTED_TOKEN = 12
_SPARE_TOKENS = 16
_NEUTRAL = "same", "unchanged", "keep", "none"  # values by which an attribute asks for no change


class PairedProposer:
    def __init__(self, config: LanguageConfig, runtime: Runtime, request: Request) -> None:
        self._runtime, self._request, to = runtime, request, request.target.style
        self._controls = measured_only(request.target.attributes)
        values = _attribute_values(config, request.target.attributes, backward=not to)
        self._cue = cue(not to, values, self._controls)
        width = request.width(config.settings.candidates)
        self._beam = Beam(width, _BEAM_MARGIN + math.log(request.options.n))
        # A control says how much to change, and the model was told of it.
        is_bare = request.protected is None or self._controls
        usual = 0 if is_bare else config.settings.boldness * config.copy_penalties[to]
        self._copy_penalty = usual + _PENALTY_FOR_STRENGTH * math.log(request.options.strength or 1)

    def propose(self, sources: Sequence[Source]) -> list[Proposal]:
        """Search freely, since a change of voice must be able to move a protected term."""
        found = self._search([source.text for source in sources], holding=False)
        unspelled = Proposal([], Fault(Kind.UNSPELLED))
        return [found.get(source.text, unspelled) for source in sources]

    def retry(self, sources: Sequence[Source]) -> list[Proposal]:
        """Search again with the protected terms held in place, where the best rewrite lost one."""
        losing = [s.text for s in sources if s.refused and s.refused.fault.kind == Kind.LOST_TERM]
        found = self._search(losing, holding=True)
        return [found.get(source.text, Proposal([])) for source in sources]

    def _search(self, sources: Sequence[str], holding: bool) -> dict[str, Proposal]:
        tokenizer = self._runtime.tokenizer
        encoded = zip(sources, tokenizer.encode(sources), strict=True)
        readable = {source: tokens for source, tokens in encoded if tokenizer.spells(tokens)}
        tasks = [self._task(source, tokens, holding) for source, tokens in readable.items()]
        searched = self._runtime.search(tasks, self._beam, tokenizer.opening)
        return {
            source: self._proposal(source, tokenizer.decode(tokens), hypotheses)
            for (source, tokens), hypotheses in zip(readable.items(), searched, strict=True)
        }

    def _proposal(self, source: str, copy: str, hypotheses: Sequence[Hypothesis]) -> Proposal:
        """Keep what is likelier than the `copy`, which is the source as the tokenizer spells it."""
        logprobs: dict[str, float] = {}
        for hypothesis in hypotheses:
            text = self._runtime.tokenizer.decode(hypothesis.tokens)
            logprobs.setdefault(text, hypothesis.logprob - self._penalty(source, text))
        least = logprobs.get(copy, -math.inf)
        candidates = [Candidate(*item) for item in logprobs.items() if item[1] > least]
        candidates.sort(key=lambda candidate: -candidate.logprob)
        if candidates:
            return Proposal(candidates)
        return Proposal([], Fault(Kind.NO_CHANGE if logprobs else Kind.GARBLED))

    def _penalty(self, source: str, text: str) -> float:
        measured = measured_controls(source, text)
        missed = sum(abs(measured[name] - wanted) for name, wanted in self._controls.items())
        penalty = _PENALTY_FOR_A_CONTROL * missed * len(words(source))
        if bare_words(source) == bare_words(text):
            penalty += _PENALTY_FOR_NO_CHANGE * self._request.options.strength
        return penalty

    def _task(self, source: str, tokens: Tokens, holding: bool) -> SearchTask:
        tokenizer, protected = self._runtime.tokenizer, self._request.protected
        biases = [0 if tokenizer.continues_word(token) else -self._copy_penalty for token in tokens]
        held = []
        if holding and protected:
            ends = [len(tokenizer.decode(tokens[:count])) for count in range(len(tokens) + 1)]
            for start, end in protected.spans(tidy(source)):
                places = [n for n in range(len(tokens)) if ends[n] < end and ends[n + 1] > start]
                held += places[:1]
                for place in places:
                    biases[place] = _BONUS_FOR_A_PROTECTED_TOKEN
        shortest = math.floor(self._controls.get("length", 0) * len(tokens))
        longest = max(shortest, 2 * len(tokens)) + _SPARE_TOKENS
        prompt = tokenizer.prompt(self._cue, tokens)[len(tokenizer.opening) :]
        return SearchTask(prompt, Copying(tokens, biases, held), longest, shortest)


def _attribute_values(config: LanguageConfig, controls: Controls, backward: bool) -> list[str]:
    """Give each attribute its value. One that is not set takes "same", or what changes least."""
    given = {n: str(controls[name]) for n, name in enumerate(config.attributes) if name in controls}
    if backward and given:
        raise PenblendError(
            f"The attributes describe {config.styles[1]!r}, so they cannot steer a rewrite to "
            f"{config.styles[0]!r}."
        )

    def fit(row: Sequence[str]) -> tuple[int, int]:
        unset = [value.lower() for place, value in enumerate(row) if place not in given]
        return sum(row[n] == v for n, v in given.items()), sum(v in _NEUTRAL for v in unset)

    nearest = max(config.combinations, key=fit)
    return [] if backward else [given.get(n, value) for n, value in enumerate(nearest)]
