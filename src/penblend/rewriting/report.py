"""What became of a job's lines: where to read the output, and what was never tried."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from typing import Any

from penblend.rewriting.results import NEEDS_NO_CHANGE
from penblend.text.faults import Fault, Kind

_RANGES_SHOWN = 10  # for each reason
_KINDS_SHOWN = 5  # of skipped prose
_FILES_SHOWN = 10  # for each reason
_REVIEW, _UNCHANGED = "to review", "unchanged"


class Report:
    """It counts lines, rows or paragraphs, as `unit` says. As text, it is the closing message."""

    def __init__(self, unit: str, skipped: Iterable[str] = ()) -> None:
        self.unit, self.rewritten = unit, 0
        self.skipped = Counter(skipped)  # by the kind of prose
        # A status -> a reason -> its places, in four bytes each
        self._numbers: dict[str, dict[Kind, array[int]]] = {_REVIEW: {}, _UNCHANGED: {}}

    @property
    def review(self) -> dict[str, list[Any]]:
        """Give the places of those whose rewrite needs reading, by the reason."""
        return {kind.value: self._places(_REVIEW, kind) for kind in self._numbers[_REVIEW]}

    @property
    def unchanged(self) -> dict[str, list[Any]]:
        """Give the places of those whose prose was left as it was, by the reason."""
        return {kind.value: self._places(_UNCHANGED, kind) for kind in self._numbers[_UNCHANGED]}

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def add(self, number: int, is_changed: bool, fault: Fault | None) -> None:
        if fault:
            group = self._numbers[_REVIEW if is_changed else _UNCHANGED]
            group.setdefault(fault.kind, array("I")).append(number)
        elif is_changed:
            self.rewritten += 1

    def _lines(self) -> Iterator[str]:
        """Yield a line for each reason and each kind of skipped prose, the commonest first."""
        for status, group in self._numbers.items():
            for kind, numbers in sorted(group.items(), key=lambda item: -len(item[1])):
                places = "" if kind in NEEDS_NO_CHANGE else f" ({self._listed(status, kind)})"
                yield f"{len(numbers):,} {status}: {kind.value}{places}"
        ranked = self._skipped_prose().most_common()
        yield from (f"{count:,} skipped: {prose}" for prose, count in ranked[:_KINDS_SHOWN])
        if others := sum(count for _, count in ranked[_KINDS_SHOWN:]):
            yield f"{others:,} more skipped"

    def _skipped_prose(self) -> Counter[str]:
        return self.skipped

    def _places(self, status: str, kind: Kind) -> list[Any]:
        return list(self._numbers[status][kind])

    def _listed(self, status: str, kind: Kind) -> str:
        numbers = self._numbers[status][kind]
        # Consecutive numbers are all equally far from their places in the list.
        runs = groupby(enumerate(numbers), key=lambda item: item[1] - item[0])
        ranges = [[number for _, number in run] for _, run in islice(runs, _RANGES_SHOWN)]
        shown = ", ".join(f"{r[0]}-{r[-1]}" if len(r) > 1 else str(r[0]) for r in ranges)
        others = len(numbers) - sum(map(len, ranges))
        rest = f" and {others:,} more" if others else ""
        return f"{self.unit}{'s' if len(numbers) > 1 else ''} {shown}{rest}"


class FolderReport(Report):
    """It sums its documents' reports. A place is a file's name and a number, as "a.md:3"."""

    def __init__(self) -> None:
        super().__init__("line")
        self._documents: dict[str, Report] = {}
        self._left_out: dict[str, list[str]] = {}  # a reason -> files

    def include(self, name: str, report: Report) -> None:
        self._documents[name] = report
        self.rewritten += report.rewritten
        self.skipped.update(report.skipped)
        for status, group in report._numbers.items():
            for kind, numbers in group.items():
                self._numbers[status].setdefault(kind, array("I")).extend(numbers)

    def leave_out(self, name: str, reason: str) -> None:
        self._left_out.setdefault(reason, []).append(name)
        self.skipped[f"{name} ({reason})"] += 1

    def _lines(self) -> Iterator[str]:
        if self._documents:
            yield f"{_files(len(self._documents))} written"
        yield from super()._lines()
        for reason, names in self._left_out.items():
            yield f"{_files(len(names))} skipped: {reason} ({_first(names, ', ')})"

    def _skipped_prose(self) -> Counter[str]:
        return sum((report.skipped for report in self._documents.values()), Counter())

    def _having(self, status: str, kind: Kind) -> Iterator[tuple[str, Report]]:
        return (
            (n, report) for n, report in self._documents.items() if kind in report._numbers[status]
        )

    def _places(self, status: str, kind: Kind) -> list[Any]:
        having = self._having(status, kind)
        return [f"{name}:{n}" for name, report in having for n in report._places(status, kind)]

    def _listed(self, status: str, kind: Kind) -> str:
        having = self._having(status, kind)
        return _first([f"{name}: {report._listed(status, kind)}" for name, report in having], "; ")


def _files(count: int) -> str:
    return f"{count:,} file{'s' * (count > 1)}"


def _first(files: Sequence[str], separator: str) -> str:
    others = len(files) - _FILES_SHOWN
    return separator.join([*files[:_FILES_SHOWN], *[f"and {others:,} more"] * (others > 0)])
