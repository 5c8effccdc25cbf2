"""Candidate rewrites: the model reads a source, and then the vectors of the wanted style."""

from collections import defaultdict
from collections.abc import Sequence

import torch

from penblend.engines.judging.rewriter import Order
from penblend.engines.pretrained.search import Beam
from penblend.engines.pretrained.styled.prefix import AFTER_SOURCE, Prefix
from penblend.engines.pretrained.writing.lines import Copied, LineSearch
from penblend.engines.pretrained.writing.rows import Causal

_MARGIN = 6  # nats


class StyledDrafter:
    def __init__(self, causal: Causal, prefix: Prefix) -> None:
        self._causal, self._prefix, self._search = causal, prefix, LineSearch(causal)

    def __call__(self, orders: Sequence[Order], count: int) -> list[dict[str, float]]:
        found: dict[int, dict[str, float]] = {}
        causal, alike = self._causal, defaultdict(list)
        for place, order in enumerate(orders):
            alike[tuple(order.styles)].append(place)
        for styles, places in alike.items():
            mean = self._prefix.prior.blend(torch.tensor([styles]), torch.zeros(1, 1, 1))
            gap = causal.embedded(causal.prompts.markup(AFTER_SOURCE))
            after = torch.cat([gap, self._prefix(mean)[0].to(gap)])
            sources = [Copied(orders[place].source, orders[place].leans) for place in places]
            lines = self._search.found(causal.prompts.opening, sources, after, Beam(count, _MARGIN))
            found.update(zip(places, lines, strict=True))
        return [found[place] for place in range(len(orders))]
