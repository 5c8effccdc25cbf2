"""A rewriter made of a judge, and of anything that writes candidates."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from penblend.engines.judging.judge import Field, Judge
from penblend.engines.protocols import IsSound, Proposal, Request, Verdict
from penblend.errors import PenblendError
from penblend.styles.controls import measured_only

_PER_STRENGTH = 1.5  # nats against copying any word, for each unit of strength over 1
_FOR_A_PARAPHRASE, _FOR_A_PROTECTED_WORD = 1.5, 4


class Order(NamedTuple):
    """One source, as a writer of candidates takes it."""

    source: str
    leans: Sequence[float]  # the nats to add where each of its words would be copied
    styles: Sequence[float]


# (orders, how many for each) -> each one's candidates with their log probabilities, best first
Drafter = Callable[[Sequence[Order], int], list[dict[str, float]]]


def by_styles(
    orders: Sequence[Order],
    draft: Callable[[Sequence[float], Sequence[Order]], list[dict[str, float]]],
) -> list[dict[str, float]]:
    """Calls `draft` once for each blend of styles that the orders want."""
    found: dict[int, dict[str, float]] = {}
    alike = defaultdict(list)
    for place, order in enumerate(orders):
        alike[tuple(order.styles)].append(place)
    for styles, places in alike.items():
        found.update(zip(places, draft(styles, [orders[n] for n in places]), strict=True))
    return [found[place] for place in range(len(orders))]


def pooled(
    first: Mapping[str, float], second: Mapping[str, float], behind: float
) -> dict[str, float]:
    """Two searches' nats do not compare, so each counts from its own best."""
    found = {text: nats - max(first.values()) for text, nats in first.items()}
    for text, nats in second.items():
        found[text] = max(nats - max(second.values()) - behind, found.get(text, -math.inf))
    return dict(sorted(found.items(), key=lambda item: -item[1]))


class JudgedRewriter:
    def __init__(
        self, draft: Drafter, judge: Judge, request: Request, candidates: int, boldness: float
    ) -> None:
        """`boldness` is the nats against copying any word, at strength 1."""
        if request.guidance or measured_only(request.target.attributes):
            raise PenblendError(
                "Guidance needs the recipe default, and controls need training on pairs. Here, "
                "raise the strength."
            )
        self._draft, self._request, self._width = draft, request, request.width(candidates)
        self._judge = (
            Judge(judge.readers, judge.probe, judge.weights, ()) if request.paraphrase else judge
        )
        self._penalty = boldness + _PER_STRENGTH * (request.strength - 1)
        self._penalty += _FOR_A_PARAPHRASE * request.paraphrase
        self._fields: dict[str, Field] = {}  # of the latest sources

    def propose(self, sources: Sequence[str]) -> list[Proposal]:
        request = self._request
        self._fields = {source: Field(source, {}, ()) for source in sources}
        if request.origin == request.target.style and not (
            request.paraphrase or request.target.is_blend
        ):
            return [Proposal([], "it is in that style already") for _ in sources]
        orders = list(map(self._order, sources))
        for order, nats in zip(orders, self._draft(orders, self._width), strict=True):
            self._fields[order.source] = Field(order.source, nats, order.styles)
        return [
            Proposal(
                texts := list(self._fields[source].nats), "the model gave no rewrite" * (not texts)
            )
            for source in sources
        ]

    def ranked(
        self, sources: Sequence[str], candidates: Sequence[Sequence[str]], is_sound: IsSound
    ) -> list[Verdict]:
        fields = [
            Field(source, {text: nats[text] for text in nats if is_sound(source, text)}, styles)
            for source, nats, styles in map(self._fields.__getitem__, sources)
        ]
        return self._judge.verdicts(fields)

    def _order(self, source: str) -> Order:
        request, parts = self._request, source.split()
        styles = self._own_style(source) if request.paraphrase else request.target.weights
        leans = [-self._penalty] * len(parts)
        if request.protected is None:
            return Order(source, leans, styles)
        if not request.paraphrase:
            leans = [lean - self._penalty for lean in self._judge.leans(source, styles)]
        spaced = " ".join(parts)
        for start, end in request.protected.spans(spaced):
            for place in range(spaced.count(" ", 0, start), spaced.count(" ", 0, end) + 1):
                leans[place] = _FOR_A_PROTECTED_WORD
        return Order(source, leans, styles)

    def _own_style(self, source: str) -> list[float]:
        count, own = len(self._request.target.weights), self._request.origin
        if own is None:
            own = int(self._judge.styles_of([source])[0, :count].argmax())
        return [float(style == own) for style in range(count)]
