"""Pairs for a tone that lies in the courtesies around a message, such as a support team's.

A chat model that is shown whole replies learns to invent their facts. So it is shown fixed, plain
messages between the user's own greetings and sign-offs.
"""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import compress, pairwise
from typing import NamedTuple

from torch import Tensor

from penblend.pretrained.examples import Encode, Pair
from penblend.text.context import Context
from penblend.text.metrics.words import bare_words
from penblend.text.names import may_be_name, terms
from penblend.text.protected import MARKUP, Protected
from penblend.text.sentences import sentences_of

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
        "Card declined.",
        "Sorry to hear about that.",
        "It looks like your card was declined.",
        "Let us know if you need any help.",
    ),
    _Template(
        "We don't take cheques.",
        "Thanks for reaching out.",
        "We're sorry, but we don't accept cheques.",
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
        "Let us know if this helps.",
    ),
    _Template("Table booked for 8.", "Hello!", "Your table is booked for 8.", "Have a nice day!"),
]


_KINDS = [text for template in _TEMPLATES for text in (template.opening, template.closing)]
_OTHER_KINDS = "We apologise for the inconvenience.", "Thank you for your patience.", "No problem!"


class Courtesies:
    """The greetings and sign-offs of some messages. It has no `pairs` if they have few."""

    def __init__(self, messages: Sequence[str], encode: Encode) -> None:
        self._encode, self._uses, split = encode, Counter[str](), list(map(_clauses, messages))
        clauses = sorted({t for own in split if len(own) > 1 for t in own if _is_general(t)})
        rows = (encode(_KINDS) @ encode(clauses).T).tolist() if clauses else [[]] * len(_KINDS)
        self._cosines = {
            kind: {t: own for t, own in zip(clauses, row, strict=True) if own >= _LEAST_COSINE}
            for kind, row in zip(_KINDS, rows, strict=True)
        }
        self._found = set().union(*self._cosines.values())
        courteous = sum(not self._found.isdisjoint(own) for own in split)
        self._openings = {text for own in split for text in own[:2] if text != own[-1]}
        self._closings = {
            text
            for own in split
            for before, text in pairwise(own)
            if text.endswith(_STOPS) and (text[0].isupper() or before.endswith(_STOPS))
        }
        is_courteous = courteous >= max(_LEAST_SHARE * len(messages), 1)
        self.pairs = self._framed() if is_courteous else []

    def without_inventions(self, source: str, text: str, context: Context) -> str:
        """Drop each sentence of a rewrite that is no courtesy and carries none of its source.

        Only a message's first passage keeps a greeting, and only its last a sign-off.
        """
        sentences = sentences_of(text)
        if len(sentences) < 2:
            return text
        vectors = self._encode(sentences)
        likeness = vectors @ self._known.T
        is_kept = (likeness.amax(1) >= _LEAST_COSINE).tolist()
        carrying = (self._encode(sentences_of(source)) @ vectors.T).argmax(1).tolist()
        first = min(carrying) if context.follows else 0
        last = max(carrying) if context.goes_on else len(sentences)
        is_kept = [n in carrying or (kept and first <= n <= last) for n, kept in enumerate(is_kept)]
        lacking = _content(source) - _content(" ".join(compress(sentences, is_kept)))
        marked = zip(sentences, is_kept, strict=True)
        return " ".join(own for own, kept in marked if kept or lacking & _content(own))

    @cached_property
    def _known(self) -> Tensor:
        return self._encode([*_KINDS, *_OTHER_KINDS, *sorted(self._found)])

    def _framed(self) -> list[Pair]:
        return [
            (
                curt,
                _joined(self._like(first, self._openings), body, self._like(last, self._closings)),
            )
            for curt, first, body, last in _TEMPLATES
        ]

    def _like(self, kind: str, allowed: set[str]) -> str:
        """Give the user's nearest courtesy, or the template's own if they have only other kinds.

        Where a chat model is shown a gap, it fills one with advice of its own.
        """
        near = {text: cosine for text, cosine in self._cosines[kind].items() if text in allowed}
        if not near:
            return kind if allowed & self._found else ""
        best = max(near, key=lambda text: near[text] - _PENALTY_FOR_REUSE * self._uses[text])
        self._uses[best] += 1
        return best


def _content(text: str) -> set[str]:
    return {word for word in bare_words(text) if may_be_name(word)}


def _clauses(message: str) -> list[str]:
    """Cut a message at its stops, commas, dashes and links, since a greeting may end at any."""
    parts = (
        part
        for text in sentences_of(message)
        for part in _CLAUSE_BREAK.split(MARKUP.sub("\n", text))
    )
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
