"""Candidate rewrites: the student reads a source, and then the vectors of the wanted style."""

import math
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor

from penblend.checks.models import CheckingModels
from penblend.inference.chat import BiasedSource
from penblend.inference.copying import Copying
from penblend.inference.runtime import Runtime
from penblend.inference.search import Beam, SearchTask
from penblend.inference.tokenizer import AFTER_SOURCE
from penblend.pretrained.chat_proposer import copy_bias
from penblend.pretrained.config import LanguageConfig
from penblend.pretrained.keep_rates import KeepRates
from penblend.pretrained.styled.parts import StyledParts
from penblend.protocols import Candidate, Proposal, Request, Source
from penblend.text.faults import Fault, Kind

_BEAM_MARGIN = 6  # of log probability, behind the best rewrite
_SHORTEST = 0.8  # of the source's tokens, below which ending is penalised
_LONGEST = 1.6  # of the source's tokens
_SPARE_TOKENS = 8
_BONUS_FOR_A_PROTECTED_WORD = 4
_MOST_STYLE_PENALTY = 4  # on copying the word that is least typical of the wanted style
_WHOLE_OBSTACLE = 0.3  # the probe's gain from leaving a word out, at which all of that applies


class StyledProposer:
    def __init__(
        self,
        config: LanguageConfig,
        runtime: Runtime,
        parts: StyledParts,
        models: CheckingModels,
        request: Request,
    ) -> None:
        self._config, self._runtime, self._parts = config, runtime, parts
        self._models, self._request = models, request
        self._beam = Beam(request.width(config.settings.candidates), _BEAM_MARGIN)

    def __call__(self, sources: Sequence[Source]) -> list[Proposal]:
        tokenizer, found = self._runtime.tokenizer, {}
        groups = defaultdict(list)
        for source in sources:
            groups[self._wanted_weights(source.text)].append(source.text)
        for weights, texts in groups.items():
            tasks, suffix = [self._task(text) for text in texts], self._suffix(weights)
            searched = self._runtime.search(tasks, self._beam, tokenizer.opening, suffix)
            for text, hypotheses in zip(texts, searched, strict=True):
                found[text] = [Candidate(tokenizer.decode(h.tokens), h.logprob) for h in hypotheses]
        return [
            Proposal(found[s.text], None if found[s.text] else Fault(Kind.NO_REPLY))
            for s in sources
        ]

    def _wanted_weights(self, source: str) -> tuple[float, ...]:
        """A paraphrase keeps the source's own style, as given or as the probe finds it."""
        request = self._request
        if not request.options.paraphrase:
            return tuple(request.target.weights)
        if (origin := request.origin) is None:
            origin = int(self._style_scores([source]).argmax())
        return tuple(float(style == origin) for style in range(len(request.target.weights)))

    def _suffix(self, weights: Sequence[float]) -> Tensor:
        prefix, runtime = self._parts.prefix, self._runtime
        mean = prefix.prior.blend(torch.tensor([weights]), torch.zeros(1, 1, 1))
        gap = runtime.embed(runtime.tokenizer.markup(AFTER_SOURCE))
        return torch.cat([gap, prefix(mean)[0].to(gap)])

    def _task(self, source: str) -> SearchTask:
        tokenizer, request = self._runtime.tokenizer, self._request
        boldness = self._config.settings.boldness
        text, biases = copy_bias(
            Source(source), request, KeepRates(), -boldness, _BONUS_FOR_A_PROTECTED_WORD
        )
        if request.protected and not request.options.paraphrase:
            penalties = zip(biases, self._style_penalties(text.split()), strict=True)
            biases = [b if b >= _BONUS_FOR_A_PROTECTED_WORD else b - p for b, p in penalties]
        (tokens,) = tokenizer.encode([text])
        return SearchTask(
            tokens,
            Copying.of_words(tokenizer, BiasedSource(text, biases)),
            round(_LONGEST * len(tokens)) + _SPARE_TOKENS,
            math.floor(_SHORTEST * len(tokens)),
            lambda written: tokenizer.breaks_line(written[-1]),
        )

    def _style_penalties(self, words: Sequence[str]) -> list[float]:
        """Words that are least typical of the wanted style get the largest penalty."""
        without = [" ".join([*words[:place], *words[place + 1 :]]) for place in range(len(words))]
        scores = self._style_scores([" ".join(words), *without])
        gains = (scores[1:] - scores[0]) @ torch.tensor(self._request.target.weights)
        shares = gains / gains.max().clamp(1e-3, _WHOLE_OBSTACLE)
        return (_MOST_STYLE_PENALTY * shares.clamp(0, 1) ** 2).tolist()

    def _style_scores(self, texts: Sequence[str]) -> Tensor:
        assert self._parts.probe
        return self._parts.probe(texts, self._models.encoder(texts))[:, : len(self._config.styles)]
