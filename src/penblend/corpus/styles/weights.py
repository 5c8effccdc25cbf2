"""Style names and weights, as users type them."""

import math
from collections.abc import Mapping, Sequence

from penblend.corpus.corpus import style_key
from penblend.errors import PenblendError


def style_index(name: str, styles: Sequence[str]) -> int:
    keys = [style_key(style) for style in styles]
    if (key := style_key(str(name))) not in keys:
        raise PenblendError(f"There is no style {name!r}. The styles are: {', '.join(styles)}.")
    return keys.index(key)


def parse_weights(text: str, styles: Sequence[str]) -> dict[str, float]:
    """Read `travel=0.7,fiction=0.3`, or `travel,fiction` for equal weights.

    A style's name may itself hold commas or equals signs.
    """
    known = {style_key(style) for style in styles}
    weights: dict[str, float] = {}
    pieces = text.split(",")
    while pieces:
        for taken in range(len(pieces), 0, -1):
            item = ",".join(pieces[:taken])
            whole = style_key(item) in known or "=" not in item
            name, number = (item, "1") if whole else item.rsplit("=", 1)
            if style_key(name) in known and "," not in number:
                break
        style = styles[style_index(name.strip(), styles)]
        if style in weights:
            raise PenblendError(f"The style {style!r} is given twice.")
        try:
            weights[style] = float(number)
        except ValueError:
            raise PenblendError(f"The weight of {style!r} is {number!r}, not a number.") from None
        del pieces[:taken]
    return weights


def normalised(weights: Mapping[str, float], styles: Sequence[str]) -> list[float]:
    """Give every style a weight, so that they sum to one."""
    if not isinstance(weights, Mapping):
        raise PenblendError(f"Give weights as a dict, such as {{{styles[0]!r}: 1}}.")
    ordered = [0.0] * len(styles)
    for name, weight in weights.items():
        index = style_index(name, styles)
        if isinstance(weight, str) or not 0 <= weight < math.inf:
            raise PenblendError(f"The weight of {name!r} is {weight!r}; give a number, 0 or more.")
        ordered[index] += float(weight)
    if not (largest := max(ordered)):
        raise PenblendError("All the weights are 0; at least one must be above it.")
    total = sum(weight / largest for weight in ordered)
    return [weight / largest / total for weight in ordered]


def apportion(count: int, weights: Sequence[float]) -> list[int]:
    """Divide `count` into whole shares, by largest remainder."""
    shares = [math.floor(count * weight) for weight in weights]
    by_remainder = sorted(range(len(weights)), key=lambda k: shares[k] - count * weights[k])
    for k in by_remainder[: count - sum(shares)]:
        shares[k] += 1
    return shares


def describe_weights(weights: Sequence[float], styles: Sequence[str]) -> str:
    """Name a lone style, or spell a blend in the form that `parse_weights` reads."""
    used = {style: weight for style, weight in zip(styles, weights, strict=True) if weight}
    return ",".join(style if len(used) == 1 else f"{style}={w:.3g}" for style, w in used.items())
