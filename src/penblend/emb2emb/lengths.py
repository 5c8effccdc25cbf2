"""How much text one sentence vector holds."""

from collections.abc import Iterable

from penblend.errors import PenblendError


def check_lengths(lengths: Iterable[int], longest: int) -> None:
    """Both are in tokens."""
    for number, length in enumerate(lengths, 1):
        if length > longest:
            raise PenblendError(
                f"Text {number} has {length} tokens, and this model's vector holds "
                f"{longest}. Split it, as rewrite and reconstruct do."
            )
