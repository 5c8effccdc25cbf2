"""The arguments of `generate`, as what to write and how to decode it."""

from collections.abc import Mapping, Sequence

import torch

from penblend.arguments import check_range
from penblend.engines.protocols import Decoding
from penblend.errors import PenblendError
from penblend.limits import MAX_CANDIDATES
from penblend.styles.target import Target
from penblend.styles.weights import apportion, normalised

Order = tuple[int, Target]  # how many sentences, and of what


def chosen_decoding(
    usual: float, temperature: float | None, top_p: float, beam: int, random: torch.Generator
) -> Decoding:
    check_range("top_p", top_p, 0.01, 1)
    check_range("beam", beam, 1, MAX_CANDIDATES, whole=True)
    if beam > 1 and (temperature or top_p < 1):
        raise PenblendError("Beam search does not sample, so it takes no temperature or top_p.")
    if temperature is None:
        temperature = usual or float(top_p < 1)
    check_range("temperature", temperature, 0, 10)
    return Decoding(temperature, top_p, beam, random)


def planned_orders(
    styles: Sequence[str],
    n: int,
    style: str | None,
    blend: Mapping[str, float] | None,
    mix: Mapping[str, float] | None,
) -> list[Order]:
    if sum(choice is not None for choice in (style, blend, mix)) > 1:
        raise PenblendError("Give only one of style, blend and mix.")
    if blend is not None:
        return [(n, Target(normalised(blend, styles)))]
    if mix is None:
        mix = dict.fromkeys(styles if style is None else [style], 1)
    counts = apportion(n, normalised(mix, styles))
    return [(k, Target.named(name, styles)) for name, k in zip(styles, counts, strict=True) if k]
