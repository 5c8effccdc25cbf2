"""A stretch of a document: its prose, and everything else to leave exactly as it is."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from penblend.text.differences import placed_edits
from penblend.text.runs import BREAK, LINE_BREAK, Run, base_depth, shared_out
from penblend.text.sentences import sentence_spans, spliced

# Kinds of prose that several formats skip, as the closing message names them
HEADINGS, TABLES, NOTES = "headings", "tables", "footnotes"
BIBLIOGRAPHY, UNTRANSLATED = "entries of a bibliography", "passages marked as not to be translated"
CONTENTS = "entries of a table of contents"

BIBLIOGRAPHY_HEADING = re.compile(
    r"[\W\d]*(?:references|bibliography|(?:works|literature) cited)\W*(?:\{.*\})?$", re.IGNORECASE
)
SENTENCE_END = re.compile(r"[.!?…。！？؟।][^\w\s]*\s*$")

_REST_OF_LINE = re.compile(r"[ \t]*(?:\r\n|\r|\n)")


@dataclass
class Reading:
    """Says how much of one document is read, and keeps the first heading that its reader finds."""

    all_prose: bool = False  # headings and Markdown's tables are read too
    title: str = ""

    def takes_heading(self, text: str) -> bool:
        """Note a heading, and say whether it is read. That of a bibliography never is."""
        self.title = self.title or " ".join(text.split())
        return self.all_prose and not BIBLIOGRAPHY_HEADING.match(text)


class Placed(NamedTuple):
    """A run, and the characters of the source that spell it."""

    start: int
    end: int
    run: Run


@dataclass(frozen=True)
class Passage:
    """Prose that is rewritten as one text, with the source around it.

    `markup` matches what the format would not read as prose. `skipped` names the kind of each
    piece of prose that the reader passed over.
    """

    source: str
    runs: Sequence[Placed] = ()
    markup: re.Pattern[str] | None = None
    skipped: Sequence[str] = ()

    @property
    def text(self) -> str:
        return "".join(placed.run.text for placed in self.runs)

    def respelled(self, rewritten: str) -> str | None:
        """Return the source with this text, or None if that would add, empty or alter markup."""
        stretches = self._stretches()
        runs = [s[0].run._replace(text="".join(p.run.text for p in s)) for s in stretches]
        if (texts := shared_out(runs, rewritten)) is None:
            return None
        spans = [(stretch[0].start, stretch[-1].end) for stretch in stretches]
        old = [self.source[start:end] for start, end in spans]
        new, escapes = list(old), self._escapes()
        for n, (run, text) in enumerate(zip(runs, texts, strict=True)):
            if text != run.text:
                new[n] = self._spelled(stretches[n], text, escapes)
        source = spliced(self.source, spans, new)
        spoiled = self.markup and (
            self._empties(runs, texts)
            or self._marks(new) - self._marks(old)
            or self._marks([source]) - self._marks([self.source])
        )
        return None if spoiled else source

    def sentences(self) -> Iterator["Passage"]:
        """Cut prose that has markup inside it, so that no markup strays into another sentence."""
        kinds = [stretch[0].run.kind for stretch in self._stretches()]
        if "atom" not in kinds and ("prose", "prose") not in pairwise(kinds):
            return iter([self])
        # No sentence ends inside an atom.
        text = "".join("X" * len(r.text) if r.kind == "atom" else r.text for *_, r in self.runs)
        return self.parts(sentence_spans(text))

    def parts(self, spans: Iterable[tuple[int, int]]) -> Iterator["Passage"]:
        """Yield a passage for each of these spans of `text`. Together they spell the source."""
        offsets = [0, *accumulate(len(placed.run.text) for placed in self.runs)]
        literal = [r.kind == "prose" and self.source[a:b] == r.text for a, b, r in self.runs]

        def within(first: int, last: int) -> Iterator[Placed]:
            """Yield a span's runs. One that cannot be cut goes with the span where it starts."""
            stop = bisect_right(offsets, last, hi=len(self.runs))
            for n in range(max(bisect_left(offsets, first) - 1, 0), stop):
                (start, end, run), offset = self.runs[n], offsets[n]
                low, high = max(first - offset, 0), min(last - offset, len(run.text))
                if low < high and literal[n]:
                    yield Placed(start + low, start + high, run._replace(text=run.text[low:high]))
                elif run.text and first <= offset < last:
                    yield Placed(start, end, run)
                elif offset + len(run.text) == first and not run.text[-1:].strip():
                    yield edge(end)
                elif offset == last and not run.text[:1].strip():
                    yield edge(start)

        return passages_of(self.source, (within(*span) for span in spans), self.markup)

    def _stretches(self) -> list[list[Placed]]:
        """Group the prose runs that have no markup between them, such as "R", "&amp;" and "D"."""
        stretches: list[list[Placed]] = []
        for placed in self.runs:
            last = stretches[-1][-1] if stretches else None
            if last and last.end == placed.start and last.run.kind == placed.run.kind == "prose":
                stretches[-1].append(placed)
            else:
                stretches.append([placed])
        return stretches

    def _escapes(self) -> dict[int, str]:
        """Find how the passage spells each character that it never has bare."""
        spelled = {run.text: self.source[a:b] for a, b, run in self.runs if run.kind == "prose"}
        bare = {" ", *"".join(text for text, spelling in spelled.items() if text == spelling)}
        return {ord(c): spelled[c] for c in spelled if len(c) == 1 and c not in bare}

    def _spelled(self, stretch: list[Placed], text: str, escapes: dict[int, str]) -> str:
        """Write a stretch's new text, with its characters escaped as the passage escapes them."""
        if self.markup is None:
            return text
        spellings: list[str] = []  # one for each character
        for start, end, run in stretch:
            spelling = self.source[start:end]
            spellings += run.text if spelling == run.text else [spelling, *[""] * len(run.text[1:])]
        return "".join(
            "".join(spellings[start:end]) if kind == "kept" else words.translate(escapes)
            for kind, words, start, end in placed_edits("".join(p.run.text for p in stretch), text)
            if kind != "removed"
        )

    def _marks(self, texts: Iterable[str]) -> Counter[str]:
        patterns = [self.markup] if self.markup else []
        return Counter(m[0] for p in patterns for text in texts for m in p.finditer(text))

    def _empties(self, runs: Sequence[Run], texts: Sequence[str]) -> bool:
        """Say whether a line or an emphasis loses its words, or a note the words it follows."""
        for n, (run, text) in enumerate(zip(runs, texts, strict=True)):
            beside = [*runs[max(n - 1, 0) : n], *runs[n + 1 : n + 2]]
            yields = not run.depth and any(r.depth or r.kind == "atom" for r in beside)
            if run.text.strip() and not text.strip() and not yields:
                return True
            ends = (run.text[:1], text[:1]), (run.text[-1:], text[-1:])
            if run.depth and any(new.isspace() > old.isspace() for old, new in ends):
                return True
        return False


def prose(source: str, start: int, end: int, depth: int = 0) -> Iterator[Placed]:
    """Yield these characters as runs, with a break for each line's end."""
    for number, part in enumerate(LINE_BREAK.split(source[start:end])):
        if part:
            run = BREAK if number % 2 else Run(part, depth=depth)
            yield Placed(start, start := start + len(part), run)


def atom(text: str) -> Run:
    """Make a run that cannot change. The model sees it as code, which is always protected."""
    return Run(f"`{' '.join(text.replace('`', ' ').split()) or '_'}`", "atom")


def edge(position: int) -> Placed:
    """Mark where a group starts or ends, so that new words can go outside its markup."""
    return Placed(position, position, BREAK)


def passages_of(
    source: str,
    groups: Iterable[Iterable[Placed]],
    markup: re.Pattern[str] | None = None,
    skipped: Sequence[str] = (),
) -> Iterator[Passage]:
    """Yield passages that spell the whole source, with one for each group that has any prose."""
    position = 0
    for runs in filter(None, map(trimmed, groups)):
        first, position = position, end_of_passage(source, runs[-1].end)
        yield Passage(source[first:position], shifted(runs, first), markup)
    if source[position:] or skipped:
        yield Passage(source[position:], skipped=skipped)


def end_of_passage(source: str, position: int) -> int:
    rest = _REST_OF_LINE.match(source, position)
    return rest.end() if rest else position


def shifted(runs: Iterable[Placed], origin: int) -> list[Placed]:
    return [Placed(start - origin, end - origin, run) for start, end, run in runs]


def trimmed(group: Iterable[Placed]) -> list[Placed]:
    """Strip each line, and add an empty run where one starts or ends with an atom or a mark."""
    parts = [list(part) for _, part in groupby(group, lambda placed: placed.run.kind == "break")]
    base = base_depth([p.run for part in parts for p in part if p.run.text.strip()])
    runs: list[Placed] = []
    closing = 0
    for n, line in enumerate(parts):
        filled = [place for place, placed in enumerate(line) if placed.run.text.strip()]
        if not filled:
            continue
        # White space at a line's end belongs with the break.
        before = [*(parts[n - 1] if n else []), *line[: filled[0]]]
        after = [*line[filled[-1] + 1 :], *(parts[n + 1] if n + 1 < len(parts) else [])]
        line = line[filled[0] : filled[-1] + 1]
        start, end, run = line[0]
        bare = run.text.lstrip()
        line[0] = Placed(start + len(run.text) - len(bare), end, run._replace(text=bare))
        start, end, run = line[-1]
        bare = run.text.rstrip()
        line[-1] = Placed(start, end - len(run.text) + len(bare), run._replace(text=bare))
        if before and _is_enclosed(line[0], before[-1].end, base):
            line.insert(0, Placed(before[-1].end, before[-1].end, Run("")))
        if after and _is_enclosed(line[-1], after[0].start, base):
            line.append(Placed(after[0].start, after[0].start, Run("")))
        if runs:
            runs.append(Placed(closing, before[-1].end, BREAK))
        runs += line
        closing = after[0].start if after else line[-1].end
    return runs if any(run.kind == "prose" and run.text.strip() for *_, run in runs) else []


def _is_enclosed(placed: Placed, outside: int, base: int) -> bool:
    start, end, run = placed
    return run.kind == "atom" or (run.depth > base and outside not in (start, end))
