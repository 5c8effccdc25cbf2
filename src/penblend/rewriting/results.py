"""What `rewrite` gives back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from penblend.text.differences import Edit, placed_edits
from penblend.text.faults import Fault, Kind, reason_for

# `review` is a rewrite that is half done, or that a check could not confirm.
Status = Literal["rewritten", "review", "unchanged"]
Scored = tuple[dict[str, float], Fault | None]  # a `Verdict`, for code that imports no torch
# A sentence that needed no change leaves nothing half done in the text around it.
NEEDS_NO_CHANGE = {Kind.NO_WORDS, Kind.ALREADY_THERE, Kind.CORRECT, Kind.NOTHING_TO_CHANGE}


class Choice(NamedTuple):
    """A higher score is better, among one source's rewrites."""

    text: str
    score: float


@dataclass(frozen=True)
class Rewrite:
    """A text's rewrite. `reason` says why it is unchanged, or why it needs reading."""

    source: str
    text: str
    status: Status
    reason: str = ""
    choices: list[Choice] = field(default_factory=list)  # up to `n`, of which `text` is the first

    @property
    def edits(self) -> list[Edit]:
        return placed_edits(self.source, self.text)


def result_of(source: str, choices: Iterable[tuple[str, float]], fault: Fault | None) -> Rewrite:
    """Make a result, whose status follows from its first choice and from any fault."""
    ranked, reason = list(choices), reason_for(fault)
    if not ranked or ranked[0][0] == source:
        return Rewrite(source, source, "unchanged", reason)
    status: Status = "review" if fault else "rewritten"
    return Rewrite(source, ranked[0][0], status, reason, distinct_choices(source, ranked))


def distinct_choices(source: str, choices: Iterable[tuple[str, float]]) -> list[Choice]:
    found: dict[str, Choice] = {}
    for text, score in choices:
        found.setdefault(text, Choice(text, round(score, 3)))
    return [choice for choice in found.values() if choice.text != source]


def edit_records(source: str, text: str) -> list[dict[str, Any]]:
    return [edit._asdict() for edit in placed_edits(source, text)]


def choice_records(source: str, choices: Iterable[Choice]) -> list[dict[str, Any]]:
    return [choice._asdict() | {"edits": edit_records(source, choice.text)} for choice in choices]
