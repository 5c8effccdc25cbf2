"""Rewriting rows that each have their own options, with the like ones in one call."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")


def rewrite_rows(
    rewrite: Callable[..., list[Result]], texts: Sequence[str], options: Sequence[Mapping[str, Any]]
) -> list[Result]:
    alike: dict[str, list[int]] = {}
    for place, row in enumerate(options):
        alike.setdefault(repr(row), []).append(place)
    results: dict[int, Result] = {}
    for places in alike.values():
        answers = rewrite([texts[place] for place in places], **options[places[0]])
        results.update(zip(places, answers, strict=True))
    return [results[place] for place in range(len(texts))]
