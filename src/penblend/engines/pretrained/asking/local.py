"""A causal model on this machine, which goes on with a list of sentences and their rewrites."""

from collections.abc import Sequence

from torch import Tensor

from penblend.engines.pretrained.asking.lessons import Lesson
from penblend.engines.pretrained.prompts import Tokens
from penblend.engines.pretrained.search import Beam
from penblend.engines.pretrained.writing.lines import Copied, LineSearch
from penblend.engines.pretrained.writing.rows import Causal

_LESSON_TOKENS = 800
_MARGIN = 5  # nats


class LocalTeacher:
    """A user's text is one line of plain tokens, so it cannot end its item or the request."""

    def __init__(self, causal: Causal) -> None:
        self._causal, self._search, self.prompts = causal, LineSearch(causal), causal.prompts
        self._source, self._rewrite, self._gap = map(
            causal.prompts.markup, ("Original:", "\nRewritten:", "\n")
        )

    def answers(
        self, lesson: Lesson, sources: Sequence[Copied], count: int, favoured: Tensor | None = None
    ) -> list[dict[str, float]]:
        after = self._causal.embedded(self._rewrite)
        beam = Beam(count, _MARGIN)
        return self._search.found(self._prompt(lesson), sources, after, beam, favoured)

    def _prompt(self, lesson: Lesson) -> Tokens:
        """With as many of the pairs as fit."""
        prompts, room = self._causal.prompts, min(_LESSON_TOKENS, self._causal.positions // 2)
        before, after = prompts.conversation()
        shown: Tokens = []
        for source, rewrite in map(prompts.encode, lesson.pairs):
            item = [*self._source, *source, *self._rewrite, *rewrite, *self._gap]
            shown += item if len(shown) + len(item) <= room else []
        return [*before, *prompts.encode([lesson.instruction])[0], *after, *shown, *self._source]
