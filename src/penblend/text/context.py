"""What a passage's document says of it: its title, its terms, and its place there."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import NamedTuple

from penblend.text.documents.mail_bodies import is_salutation, starts_with_a_greeting
from penblend.text.faults import Fault, Kind
from penblend.text.names import may_be_name
from penblend.text.sentences import Span, sentences_of

_FEWEST_USES = 3  # of a term that is only repeated
_FEWEST_DEFINED_USES = 2
_MOST_TERMS = 200
_LONGEST_BEFORE = 200  # characters, since every request must read them
_NAME = r"[^\W\d_][\w-]+(?: [^\W\d_][\w-]+){0,2}"
_ARTICLE = r"\b(?i:the|an?|each|every|your|our|de[rsmn]|die|das|eine?|l[ea]s?|une?|el|los|il|uma?) "
_AFTER_AN_ARTICLE = re.compile(rf"{_ARTICLE}(?=((?:[^\W\d_][\w-]* ?){{1,4}}))")
_DEFINED = re.compile(rf"[\"“]({_NAME})[\"”](?:\)| (?:means|is|are|refers)\b)")


class Context(NamedTuple):
    title: str = ""
    terms: tuple[str, ...] = ()
    before: str = ""  # the sentence before, as the source has it
    follows: bool = False  # other prose
    goes_on: bool = False  # with more prose

    def of(self, passage: str) -> "Context":
        """Narrow the terms to those that a passage uses."""
        return self._replace(terms=tuple(term for term in self.terms if uses(passage, term)))

    def after(self, passage: str) -> "Context":
        """Give the context of what follows a passage."""
        last = " ".join(sentences_of(passage)[-1].split()) if passage.strip() else self.before
        before = last if len(last) <= _LONGEST_BEFORE else ""
        return self._replace(before=before, follows=self.follows or bool(passage.strip()))

    def spans(self, passage: str) -> list[Span]:
        """Find where a passage uses the terms."""
        return [m.span() for term in self.terms for m in re.finditer(term_pattern(term), passage)]

    def fault(self, passage: str, rewrite: str) -> Fault | None:
        """Find what rules a rewrite out here, though it might pass as a text of its own."""
        if term := next((term for term in self.terms if not uses(rewrite, term)), None):
            return Fault(Kind.LOST_TERM, term)
        if is_salutation(passage) and not passage.endswith("."):  # as "Evening trains run." does
            is_whole = not (self.follows or self.goes_on)
            return None if is_whole or is_salutation(rewrite) else Fault(Kind.NO_SALUTATION)
        greets_again = self.follows and starts_with_a_greeting(rewrite)
        return Fault(Kind.ADDED) if greets_again and not starts_with_a_greeting(passage) else None


def has_paragraphs(text: str) -> bool:
    """Say whether a blank line parts a plain text, whose lines otherwise stand alone."""
    return bool(re.search(r"\S\s*\n\s*\n\s*\S", text))


def term_pattern(term: str) -> str:
    """Match a term as whole words in any case, and capture the ending of a plural."""
    words = r"\s+".join(map(re.escape, term.split()))
    return rf"(?i:(?<![\w-]){words}(e?s)?(?![\w-]))"


def uses(text: str, term: str) -> int:
    """Count a term in a text."""
    return len(re.findall(term_pattern(term), text))


def terms_of(passages: Sequence[str]) -> tuple[str, ...]:
    """Find the things that a document defines, or names again and again."""
    text, phrases = "\n".join(passages), list(_noun_phrases(passages))
    # A verb may follow a name unseen, so a name counts in each phrase that starts with it.
    starts = Counter(" ".join(words[:n]) for words in phrases for n in range(1, len(words) + 1))
    whole = {" ".join(words) for words in phrases}
    least = {
        name: _FEWEST_USES
        for name, count in starts.most_common(_MOST_TERMS)
        if count > 1 and name in whole
    }
    least |= dict.fromkeys(
        map(str.lower, _DEFINED.findall(text)[:_MOST_TERMS]), _FEWEST_DEFINED_USES
    )
    found = [name for name, fewest in least.items() if uses(text, name) >= fewest]
    return tuple(name for name in found if name[-1] != "s" or name[:-1] not in found)


def _noun_phrases(passages: Iterable[str]) -> Iterable[list[str]]:
    """Yield the words after each article, as far as a function word or a mark."""
    for passage in passages:
        for run in _AFTER_AN_ARTICLE.findall(passage):
            if words := list(takewhile(may_be_name, run.lower().split())):
                yield words
