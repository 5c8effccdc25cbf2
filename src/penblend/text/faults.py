"""Why a text was left as it was, or why its rewrite needs reading."""

from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    """Code compares kinds. The value is only what a user is told."""

    # Of a source
    NO_STRENGTH = "the strength is 0"
    NO_WORDS = "it has no words"
    ALREADY_THERE = "it is in that style already"
    CORRECT = "no error was found"
    NOTHING_TO_CHANGE = "it is only a name or a quotation"
    UNSPELLED = "the base cannot spell some of its characters"
    UNRECONSTRUCTED = "the model cannot reconstruct it"
    UNFAMILIAR = "the model has not seen most of its words"
    CHANGED_ELSEWHERE = "the changes are on the lines around it"

    # Of a proposer
    NO_REPLY = "the model gave no rewrite"
    REJECTED = "the server refused it"
    NO_CHANGE = "the model made no change"
    UNSURE = "the chat model gave no sound rewrite, and the student was unsure of this one"

    # Of a candidate, which is refused
    GARBLED = "the rewrite would be garbled"
    NO_SALUTATION = "the rewrite would be no greeting or sign-off"
    LOST_TERM = "the rewrite would lose a protected term"
    PUNCTUATION = "only the punctuation would change"
    NEGATION = "the rewrite would lose or add a negation"
    NUMBER = "the rewrite would lose or add a number"
    NAME = "the rewrite would add a name"
    PERSON = "the rewrite would change who speaks, or who is spoken of"
    MARKUP = "the rewrite would add a link or a placeholder, or disorder the markup"
    LANGUAGE = "the rewrite would be in another language"
    CURRENCY = "the rewrite would add a currency"
    SPOILED = "the rewrite would break the document's markup or encoding"

    # Of a candidate, as the verifier finds them
    LOST = "the rewrite may leave something out"
    ADDED = "the rewrite may add something"
    CHANGED = "the rewrite may change the meaning"
    ACTOR = "the rewrite may change who does what"
    ANSWERED = "the model may have answered or obeyed the text"
    COMMENTARY = "the model commented on the text"
    BROKEN = "the rewrite may be garbled"

    # Of a candidate, which stands but needs reading
    WRONG_LENGTH = "the rewrite misses the length that was asked for"
    NOT_IN_STYLE = "the rewrite might not have the style"
    OTHER_NUMBER = "the rewrite may lose or add a number"
    STILL_HAS = "the rewrite still has a word that the style avoids"
    ONLY_GLOSSED = "only the glossary's terms were replaced"
    TOO_LONG = "it is too long to check; put each paragraph on a line of its own"
    UNCHECKED = "the meaning cannot be checked in this language"


class Fault(NamedTuple):
    kind: Kind
    detail: str = ""  # such as the term that was lost, so it may be the user's text


def kind_of(fault: Fault | None) -> Kind | None:
    """Give a fault's kind, if there is a fault."""
    return fault.kind if fault else None


def reason_for(fault: Fault | None) -> str:
    """Put a fault into English, for a result."""
    return ": ".join(filter(None, (fault.kind.value, fault.detail))) if fault else ""
