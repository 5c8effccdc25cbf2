"""Sentences with a gap wherever an edit script changes them."""

from collections.abc import Sequence

from penblend.training.tokens.edits import INSERT, KEEP
from penblend.training.tokens.tokenizer import END

GAP = -1  # stands for any number of tokens, or none


def gapped(source: Sequence[int], script: Sequence[int]) -> list[int]:
    """The tokens that the script keeps, with gaps between."""
    row: list[int] = []
    read = 0
    for action in script:
        if action == KEEP and (read == len(source) or source[read] == END):
            break
        if action == KEEP:
            row.append(source[read])
        elif row[-1:] != [GAP]:
            row.append(GAP)
        read += action != INSERT
    return row
