"""The teacher's own candidates, beside the model's. It is shown the best pairs that it made."""

from collections.abc import Sequence
from functools import cached_property

from penblend.engines.judging.rewriter import Drafter, Order, by_styles, pooled
from penblend.engines.judging.wording import Wording
from penblend.engines.pretrained.asking.lessons import SHOWN, into_styles
from penblend.engines.pretrained.asking.local import LocalTeacher
from penblend.engines.pretrained.asking.teachers import open_local_teacher
from penblend.engines.pretrained.writing.lines import Copied
from penblend.engines.pretrained.writing.marking import Marking

_BEHIND = 5  # nats, since the model's candidates are less often usable than the teacher's


class Consulting:
    def __init__(self, teacher: str, wording: Wording, names: Sequence[str], share: float) -> None:
        """The teacher writes `share` times as many candidates as the model does."""
        self._name, self._wording, self._names, self._share = teacher, wording, names, share

    def drafts(self, own: Drafter, orders: Sequence[Order], count: int) -> list[dict[str, float]]:
        def asked(weights: Sequence[float], alike: Sequence[Order]) -> list[dict[str, float]]:
            shown = [pairs[:SHOWN] for pairs in self._wording.styles]
            lesson = into_styles(weights, shown.__getitem__, self._names, SHOWN)
            sources = [Copied(order.source, order.leans) for order in alike]
            width, favoured = max(round(self._share * count), 1), self._marking.favoured(weights)
            # The most telling pair goes last, next to the sentence.
            lesson = lesson._replace(pairs=lesson.pairs[::-1])
            return self._teacher.answers(lesson, sources, width, favoured)

        both = zip(by_styles(orders, asked), own(orders, count), strict=True)
        return [pooled(teachers, models, _BEHIND) for teachers, models in both]

    @cached_property
    def _teacher(self) -> LocalTeacher:
        return open_local_teacher(self._name)

    @cached_property
    def _marking(self) -> Marking:
        return Marking(self._wording, self._teacher.prompts)
