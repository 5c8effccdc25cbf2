"""A small model's sentence makes sense more often if the model itself finds it likely."""

from statistics import fmean

from penblend.inference.sampling import Line
from penblend.protocols import SamplingParams

SPARE_DRAWS = 1.25  # since some run out of room, and a second batch is slow

_BEST_LENGTH, _MOST_LENGTH, _SPARE_TOKENS = 0.87, 1.4, 3  # of the style's usual length
_FOR_LENGTH = 2


def most_tokens(usual: float, params: SamplingParams, longest: int) -> int:
    """Bound the tokens of one sentence."""
    return min(round(_MOST_LENGTH * usual) + _SPARE_TOKENS, longest) if params.steered else longest


def sense_penalty(line: Line, sentences: int, usual: float) -> float:
    """Penalise a line for an unusual length, and for words that the model found unlikely."""
    length = len(line.tokens) / sentences / usual
    return _FOR_LENGTH * abs(length - _BEST_LENGTH) + fmean(line.surprises or [0])
