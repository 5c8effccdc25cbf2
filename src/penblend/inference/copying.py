"""Where a rewrite would go on copying its source, so that a search can favour or penalise that."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from statistics import median
from typing import Self

from penblend.inference.chat import BiasedSource
from penblend.inference.tokenizer import BaseTokenizer

_START = -1


class Copying:
    """The logit bias on copying each token of one source."""

    def __init__(
        self, source: Sequence[int], biases: Sequence[float], held: Sequence[int] = ()
    ) -> None:
        """The tokens at the places `held` keep their bias after the words before them change."""
        self._after: dict[tuple[int, ...], dict[int, float]] = defaultdict(dict)
        started = [_START, _START, *source]
        for before, last, token, bias in zip(started, started[1:], source, biases, strict=False):
            for context in (before, last), (last,):
                self._after[context].update({token: bias} if bias else {})
        self._source, self._held = started[1:], {place: biases[place] for place in held}

    @classmethod
    def of_words(cls, tokenizer: BaseTokenizer, source: BiasedSource) -> Self:
        """Spread each word's bias over its tokens. Only a word's first token is penalised.

        Ending where the source ends is copying too.
        """
        words, biases = tokenizer.encode(source.text.split()), []
        for tokens, bias in zip(words, source.word_biases, strict=True):
            biases += [bias if place == 0 else max(bias, 0) for place in range(len(tokens))]
        biases.append(max(median(source.word_biases or [0]), 0))
        return cls([*chain(*words), tokenizer.end], biases)

    def logit_bias(self, written: Sequence[int]) -> dict[int, float]:
        """Bias the tokens that follow, in the source, the last two written or else the last one."""
        context = (_START, _START, *written[-2:])[-2:]
        found = self._after.get(context if context in self._after else context[1:])
        return self._rejoining(written) if found is None and self._held else found or {}

    def continuation(self, written: Sequence[int]) -> tuple[int, list[int]]:
        """Count the last tokens that were copied in a row, and give the rest of the source."""
        source, copied = self._source, 0
        places = list(range(1, len(source)))  # where the copied run may end
        for token in reversed(written):
            if not (longer := [place for place in places if source[place - copied] == token]):
                break
            places, copied = longer, copied + 1
        if not copied:
            return 0, []
        return copied, source[min(places, key=lambda place: abs(place - len(written))) + 1 :]

    def _rejoining(self, written: Sequence[int]) -> dict[int, float]:
        """Find the held tokens that are about as far past the last copied one as the rewrite is."""
        backwards = enumerate(reversed([_START, *written]))
        gap, last = next((gap, token) for gap, token in backwards if token in self._source)
        return {
            self._source[place + 1]: bias
            for place, bias in self._held.items()
            if last in self._source[max(place - gap - 1, 0) : place]
        }
