"""What became of a job's lines: where to read the output, and what was never tried."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from penblend.rewriting.results import NEEDS_NO_CHANGE
from penblend.text.faults import Fault, Kind

_RANGES_SHOWN = 10  # for each reason
_KINDS_SHOWN = 5  # of skipped prose


class Report:
    """It counts lines, rows or paragraphs, as `unit` says. As text, it is the closing message."""

    def __init__(self, unit: str, skipped: Iterable[str] = ()) -> None:
        self.unit, self.rewritten = unit, 0
        self.skipped = Counter(skipped)  # by the kind of prose
        self._review: dict[Kind, array[int]] = {}  # four bytes for each place
        self._unchanged: dict[Kind, array[int]] = {}

    @property
    def review(self) -> dict[str, list[int]]:
        """Give the numbers of those whose rewrite needs reading, by the reason."""
        return {kind.value: list(numbers) for kind, numbers in self._review.items()}

    @property
    def unchanged(self) -> dict[str, list[int]]:
        """Give the numbers of those whose prose was left as it was, by the reason."""
        return {kind.value: list(numbers) for kind, numbers in self._unchanged.items()}

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def add(self, number: int, is_changed: bool, fault: Fault | None) -> None:
        if fault:
            group = self._review if is_changed else self._unchanged
            group.setdefault(fault.kind, array("I")).append(number)
        elif is_changed:
            self.rewritten += 1

    def _lines(self) -> Iterator[str]:
        """Yield a line for each reason and each kind of skipped prose, the commonest first."""
        for status, group in ("to review", self._review), ("unchanged", self._unchanged):
            for kind, numbers in sorted(group.items(), key=lambda item: -len(item[1])):
                places = "" if kind in NEEDS_NO_CHANGE else f" ({self._listed(numbers)})"
                yield f"{len(numbers):,} {status}: {kind.value}{places}"
        ranked = self.skipped.most_common()
        yield from (f"{count:,} skipped: {prose}" for prose, count in ranked[:_KINDS_SHOWN])
        if others := sum(count for _, count in ranked[_KINDS_SHOWN:]):
            yield f"{others:,} more skipped"

    def _listed(self, numbers: Sequence[int]) -> str:
        # Consecutive numbers are all equally far from their places in the list.
        runs = groupby(enumerate(numbers), key=lambda item: item[1] - item[0])
        ranges = [[number for _, number in run] for _, run in islice(runs, _RANGES_SHOWN)]
        shown = ", ".join(f"{r[0]}-{r[-1]}" if len(r) > 1 else str(r[0]) for r in ranges)
        others = len(numbers) - sum(map(len, ranges))
        rest = f" and {others:,} more" if others else ""
        return f"{self.unit}{'s' if len(numbers) > 1 else ''} {shown}{rest}"
