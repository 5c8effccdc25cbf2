"""Pairs for a tone that lies in the courtesies around a message, such as a support team's.

A chat model that is shown whole replies learns to invent their facts. So it is shown fixed, plain
messages between the user's own greetings and sign-offs.
"""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

from torch import Tensor

from penblend.language_models.examples import Pair
from penblend.text.names import terms
from penblend.text.protected import MARKUP, Protected
from penblend.text.sentences import sentence_spans

_LEAST_COSINE = 0.5  # between a user's clause and a courtesy, for it to be one of that kind
_LEAST_SHARE = 0.25  # of the messages that have a courtesy, for it to be part of their tone
_PENALTY_FOR_REUSE = 0.3  # of the cosine
_STOPS = ".", "!", "?"
_CLAUSE_BREAK = re.compile(r"\n|(?<=[,–—]) |(?<= -) ")


class _Template(NamedTuple):
    """The user's clauses that are nearest to `opening` and `closing` take their places."""

    curt: str
    opening: str
    body: str
    closing: str


_TEMPLATES = [
    _Template(
        "Card declined. Try later.",
        "Sorry to hear about that.",
        "Your card was declined. Please try again later.",
        "Let us know if this helps.",
    ),
    _Template(
        "We don't take cheques.",
        "Thanks for reaching out.",
        "Unfortunately, we don't accept cheques.",
        "Let us know if you have any other questions.",
    ),
    _Template(
        "Which floor are you on?",
        "We'd be happy to help.",
        "Could you tell us which floor you're on?",
        "Thanks!",
    ),
    _Template(
        "Return the form by 3 May.",
        "Hi there!",
        "Please return the form by 3 May.",
        "We're here to help.",
    ),
    _Template("Table booked for 8.", "Hello!", "Your table is booked for 8.", "Have a nice day!"),
]


def courteous_pairs(messages: Sequence[str], encode: Callable[[list[str]], Tensor]) -> list[Pair]:
    """Put the messages' courtesies around plain statements, or give none if they have few."""
    split = list(map(_clauses, messages))
    clauses = sorted({text for own in split if len(own) > 1 for text in own if _is_general(text)})
    if not clauses:
        return []
    kinds = [text for template in _TEMPLATES for text in (template.opening, template.closing)]
    cosines = {
        kind: {text: own for text, own in zip(clauses, row, strict=True) if own >= _LEAST_COSINE}
        for kind, row in zip(kinds, (encode(kinds) @ encode(clauses).T).tolist(), strict=True)
    }
    courtesies = set().union(*cosines.values())
    if sum(not courtesies.isdisjoint(own) for own in split) < _LEAST_SHARE * len(messages):
        return []
    uses: Counter[str] = Counter()

    def nearest(kind: str, places: set[str]) -> str:
        near = [text for text in cosines[kind] if text in places]
        best = max(near, key=lambda t: cosines[kind][t] - _PENALTY_FOR_REUSE * uses[t], default="")
        uses[best] += 1
        return best

    openings = {text for own in split for text in own[:2] if text != own[-1]}
    closings = {
        text
        for own in split
        for before, text in pairwise(own)
        if text.endswith(_STOPS) and not _CLAUSE_BREAK.search(f"{before} ")
    }
    framed = (
        (own, _joined(nearest(own.opening, openings), own.body, nearest(own.closing, closings)))
        for own in _TEMPLATES
    )
    return [(template.curt, text) for template, text in framed if text != template.body]


def _clauses(message: str) -> list[str]:
    """Cut a message at its stops, commas, dashes and links, since a greeting may end at any."""
    sentences = (message[start:end] for start, end in sentence_spans(message))
    parts = (part for text in sentences for part in _CLAUSE_BREAK.split(MARKUP.sub("\n", text)))
    return [part.strip() for part in parts if part.strip()]


def _joined(opening: str, body: str, closing: str) -> str:
    """A clause from the middle of a sentence gets a capital, and the body may lose its own."""
    if opening and not opening.endswith(_STOPS):
        body = body[0].lower() + body[1:]
    opening, closing = (text[:1].upper() + text[1:] for text in (opening, closing))
    return f"{opening} {body} {closing}".strip()


def _is_general(clause: str) -> bool:
    """Rule out a clause with a name, a number or a link, which a rewrite would borrow."""
    return not (terms(clause, doubtful=False) or Protected(changeable=None).spans(clause))
