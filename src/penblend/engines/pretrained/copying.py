"""Where a rewrite would go on copying its source, so that a search can lean either way."""

from collections import defaultdict
from collections.abc import Sequence

_START = -1


class Copying:
    def __init__(self, source: Sequence[int], leans: Sequence[float]) -> None:
        """`leans` gives each of the source's tokens the nats to add where it would be copied."""
        self._after: dict[tuple[int, ...], dict[int, float]] = defaultdict(dict)
        started = [_START, _START, *source]
        for before, last, token, lean in zip(started, started[1:], source, leans, strict=False):
            for context in (before, last), (last,):
                self._after[context].update({token: lean} if lean else {})

    def leans(self, written: Sequence[int]) -> dict[int, float]:
        """Of the tokens that follow, in the source, the last two written; or else the last one."""
        context = (_START, _START, *written[-2:])[-2:]
        return self._after.get(context if context in self._after else context[1:], {})
