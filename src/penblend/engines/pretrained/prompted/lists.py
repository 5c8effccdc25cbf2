"""A style as a list of its examples, which the base is to go on with."""

from collections.abc import Sequence
from itertools import chain

from penblend.engines.pretrained.asking.lessons import spoken_name
from penblend.engines.pretrained.prompted.config import Style
from penblend.engines.pretrained.prompts import Prompts, Tokens

_LIST_TOKENS = 600


def described_style(name: str, style: Style) -> str:
    named = f" The style is: {spoken_name(name)}." * bool(spoken_name(name))
    return named + f" Each sentence is like this: {style.description}" * bool(style.description)


class Lists:
    """A user's text is one line of plain tokens, so it cannot end its item or the request."""

    def __init__(self, prompts: Prompts, positions: int) -> None:
        self._prompts, self._room = prompts, min(_LIST_TOKENS, positions // 2)
        self._before, self._after = prompts.conversation()
        self._dash, self._break = prompts.markup("-"), prompts.markup("\n")[-1:]

    def prompt(self, name: str, style: Style, order: Sequence[int], about: str) -> Tokens:
        """With the examples at the places `order`, as far as they fit."""
        request = "Write a long list of different sentences, all in one style."
        request += described_style(name, style)
        if about:
            request += f" Every sentence is about {about}."
        items: list[Tokens] = []
        for tokens in self._prompts.encode([style.examples[place] for place in order]):
            if sum(map(len, items)) + len(tokens) <= self._room:
                items.append(self._dash + tokens + self._break)
        (asked,) = self._prompts.encode([request])
        return [*self._before, *asked, *self._after, *chain(*items), *self._dash]
