"""Texts of any length through the sentence vector and back."""

from collections.abc import Callable, Sequence

from penblend.protocols import VectorSpace
from penblend.text.sentences import fitting_spans, spliced, trimmed

_PIECES_AT_ONCE = 256


def reconstructed(
    texts: Sequence[str], codec: VectorSpace, fits: Callable[[str], bool]
) -> list[str]:
    split = [
        (text, fitting_spans(text, trimmed(text, 0, len(text)), fits) if text.strip() else [])
        for text in texts
    ]
    pieces = [text[start:end] for text, spans in split for start, end in spans]
    decoded = (
        text
        for start in range(0, len(pieces), _PIECES_AT_ONCE)
        for text in codec.decode(codec.encode(pieces[start : start + _PIECES_AT_ONCE]))
    )
    return [spliced(text, spans, [next(decoded) for _ in spans]) for text, spans in split]
