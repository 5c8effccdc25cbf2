"""Candidate rewrites: the model reads a source, and then the vectors of the wanted style."""

from collections.abc import Sequence

import torch

from penblend.engines.judging.rewriter import Order, by_styles
from penblend.engines.judging.wording import Wording
from penblend.engines.pretrained.search import Beam
from penblend.engines.pretrained.styled.prefix import AFTER_SOURCE, Prefix
from penblend.engines.pretrained.writing.lines import Copied, LineSearch
from penblend.engines.pretrained.writing.marking import Marking
from penblend.engines.pretrained.writing.rows import Causal

_MARGIN = 6  # nats


class StyledDrafter:
    def __init__(self, causal: Causal, prefix: Prefix, wording: Wording | None) -> None:
        self._causal, self._prefix, self._search = causal, prefix, LineSearch(causal)
        self._marking = wording and Marking(wording, causal.prompts)

    def __call__(self, orders: Sequence[Order], count: int) -> list[dict[str, float]]:
        causal, beam = self._causal, Beam(count, _MARGIN)

        def drafted(styles: Sequence[float], alike: Sequence[Order]) -> list[dict[str, float]]:
            mean = self._prefix.prior.blend(torch.tensor([styles]), torch.zeros(1, 1, 1))
            gap = causal.embedded(causal.prompts.markup(AFTER_SOURCE))
            after = torch.cat([gap, self._prefix(mean)[0].to(gap)])
            sources = [Copied(order.source, order.leans) for order in alike]
            favoured = self._marking.favoured(styles) if self._marking else None
            return self._search.found(causal.prompts.opening, sources, after, beam, favoured)

        return by_styles(orders, drafted)
