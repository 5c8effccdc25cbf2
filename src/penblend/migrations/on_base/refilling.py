"""More candidates from a base that fills gaps: the editor says where, and the base says what."""

from collections.abc import Sequence
from itertools import chain, islice

from penblend.migrations.on_base.adapted import GAP, AdaptedDecoder
from penblend.migrations.on_base.gap_search import fill_gaps
from penblend.tiny.parts import LatentParts
from penblend.training.tokens.edits import INSERT, KEEP, edit_script
from penblend.training.tokens.sequences import sorted_batches

_PATTERNS, _FILLS = 3, 5
# A word gains nats by the n-gram classifier's evidence. Any more, and gaps fill with lists of them.
_MOST_GAIN, _MOST_LOSS = 2, 4
_STRETCH = 0.5  # how far past the wanted style's mean the base is asked to write
_BATCH_ROWS = 48


def refilled(
    parts: LatentParts,
    writer: AdaptedDecoder,
    sources: Sequence[str],
    candidates: Sequence[Sequence[str]],
    origins: Sequence[int],
    to: int,
) -> list[list[str]]:
    """Find other words for each source, in the places that its first few candidates changed.

    The edits of pairs take out content as well as style, and a base would invent other content.
    """
    found: list[list[str]] = [[] for _ in sources]
    if writer.backbone.gap is None or parts.config.paired:
        return found
    patterns = [_patterns(parts, *pair) for pair in zip(sources, candidates, strict=True)]
    owners = [number for number, gappings in enumerate(patterns) for _ in gappings]
    evidence = parts.autoencoder.classifier.token_evidence(len(writer.bias)).T
    centres = parts.autoencoder.centres()
    for places, rows in sorted_batches(list(chain(*patterns)), _BATCH_ROWS):
        origin = [origins[owners[place]] for place in places]
        condition = centres[to] + _STRETCH * (centres[to] - centres[origin])
        bonus = (evidence[to] - evidence[origin]).clamp(-_MOST_LOSS, _MOST_GAIN)
        for place, fills in zip(
            places, fill_gaps(writer, rows, condition, bonus, _FILLS), strict=True
        ):
            found[owners[place]] += [text.strip() for text in parts.lines(fills)]
    return found


def _patterns(parts: LatentParts, source: str, candidates: Sequence[str]) -> list[tuple[int, ...]]:
    tokens, *others = parts.tokenizer.encode([source, *candidates])
    words = parts.tokenizer.words
    every = (_gapped(tokens, edit_script(words(tokens), words(candidate))) for candidate in others)
    return list(islice(dict.fromkeys(every), _PATTERNS))


def _gapped(source: Sequence[int], script: Sequence[int]) -> tuple[int, ...]:
    """Give the tokens that the script keeps, with a gap wherever it changes them."""
    row: list[int] = []
    read = 0
    for action in script[:-1]:  # the last one copies the end mark
        if action == KEEP:
            row.append(source[read])
        elif row[-1:] != [GAP]:
            row.append(GAP)
        read += action != INSERT
    return tuple(row)
