"""Where a rewrite would go on copying its source, so that a search can lean either way."""

from collections import defaultdict
from collections.abc import Sequence

_START = -1


class Copying:
    def __init__(
        self, source: Sequence[int], leans: Sequence[float], held: Sequence[int] = ()
    ) -> None:
        """`leans` gives each of the source's tokens the nats to add where it would be copied.

        The tokens at the places `held` also get theirs after a change of the words before them.
        """
        self._after: dict[tuple[int, ...], dict[int, float]] = defaultdict(dict)
        started = [_START, _START, *source]
        for before, last, token, lean in zip(started, started[1:], source, leans, strict=False):
            for context in (before, last), (last,):
                self._after[context].update({token: lean} if lean else {})
        self._source, self._held = started[1:], {place: leans[place] for place in held}

    def leans(self, written: Sequence[int]) -> dict[int, float]:
        """Of the tokens that follow, in the source, the last two written; or else the last one."""
        context = (_START, _START, *written[-2:])[-2:]
        found = self._after.get(context if context in self._after else context[1:])
        return self._rejoining(written) if found is None and self._held else found or {}

    def _rejoining(self, written: Sequence[int]) -> dict[int, float]:
        """The held tokens that are about as far past the last copied one as the rewrite is."""
        backwards = enumerate(reversed([_START, *written]))
        gap, last = next((gap, token) for gap, token in backwards if token in self._source)
        return {
            self._source[place + 1]: lean
            for place, lean in self._held.items()
            if last in self._source[max(place - gap - 1, 0) : place]
        }
