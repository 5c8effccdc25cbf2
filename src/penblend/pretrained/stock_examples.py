"""Model-written rewrites that ship with the package, for a style that has only a description."""

from functools import cache
from pathlib import Path

from rapidfuzz import fuzz, utils

from penblend.pretrained.examples import spread
from penblend.pretrained.prompts import FewShotPrompt

_INSTRUCTION = "Rewrite each text in the style that is asked for. Keep all of its meaning."
_SHOWN = 6
_GENERAL_TEXTS = 120


def stock_prompt(description: str) -> FewShotPrompt:
    """Show rewrites into the styles whose descriptions are nearest to this one.

    Each keeps the name of its own style, so one that is near only in its words does not mislead.
    """

    def nearness(row: list[str]) -> float:
        scorers = fuzz.token_set_ratio, fuzz.token_sort_ratio
        return sum(score(description, row[0], processor=utils.default_process) for score in scorers)

    rows = sorted(stock_rows(), key=nearness, reverse=True)[:_SHOWN]
    pairs, styles = [(old, new) for _, old, new in rows], [style for style, *_ in rows]
    return FewShotPrompt(_INSTRUCTION, pairs, [description, *styles])


@cache
def stock_rows() -> list[list[str]]:
    """List each rewrite after its style and its source."""
    lines = Path(__file__).with_suffix(".tsv").read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines[1:]]


def general_texts() -> list[str]:
    """List some of the sources, which have many voices and topics."""
    return [source for _, source, _ in spread(stock_rows(), _GENERAL_TEXTS)]
