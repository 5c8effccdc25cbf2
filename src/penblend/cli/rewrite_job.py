"""One `rewrite` command's work: passages go through the model in batches, and come out as lines."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from itertools import chain, count, islice
from pathlib import Path

from penblend.cli.closing import ClosingMessage
from penblend.cli.journal import file_digest
from penblend.cli.progress import Meter
from penblend.cli.resumable import Destination
from penblend.cli.rewriter import Rewriter
from penblend.cli.rewritten_lines import Line, Respelled, line_ends, lines_of, respelled
from penblend.cli.showing import Showing
from penblend.cli.streams import CHUNKS, TYPED, BatchSizes, batches, table_kind
from penblend.corpus.layout import Layout
from penblend.text.documents.passages import Passage
from penblend.text.documents.plain import plain_passages
from penblend.text.files import kind


@dataclass
class RewriteJob:
    """It holds what every kind of input needs. `path` is None for arguments and standard input."""

    rewriter: Rewriter
    showing: Showing
    destination: Destination
    path: Path | None
    layout: Layout
    as_text: bool = False  # whether a file is plain text, whatever its suffix says
    closing: ClosingMessage = field(default_factory=ClosingMessage)

    def begin(self) -> BatchSizes:
        """Open the model, and give the sizes of batch, which for a resumed run are the first's."""
        if self.destination.output is None:  # with no journal, nothing need be hashed
            return self.rewriter.batch_sizes()
        path, showing = self.path, self.showing
        run = {
            # A stream cannot be read twice, so the journal compares it a batch at a time.
            "input": [kind(path), file_digest(path)] if path and path.is_file() else None,
            "the flags for reading": [asdict(self.layout), self.as_text],
            "the flags for showing": [showing.json, showing.diff, showing.scored],
            **self.rewriter.identity(),
        }
        return BatchSizes(*self.destination.journal.begin(run, self.rewriter.batch_sizes()))

    def lines(
        self,
        passages: Iterator[Passage],
        meter: Meter | None,
        encoding: str = "utf-8",
        numbers: Iterator[int] | None = None,
    ) -> Iterator[Line]:
        """Begin, and give the rewritten lines. With no `meter`, each is typed, and answered alone.

        `numbers` is what the closing message calls the lines, if not 1, 2, 3 and so on.
        """
        if meter:
            passages = _read_ahead(passages, meter)
        sizes = self.begin()
        rewritten = self._respelled(passages, sizes if meter else TYPED, meter, encoding)
        return self._noted(lines_of(rewritten, self.rewriter.options["n"]), numbers or count(1))

    def show(self, lines: Iterable[Line]) -> None:
        """Write the lines' results in the form that was asked for."""
        self.destination.write_lines(self.showing.lines(line.result() for line in lines))

    def _respelled(
        self, passages: Iterable[Passage], sizes: BatchSizes, meter: Meter | None, encoding: str
    ) -> Iterator[Respelled]:
        journal = self.destination.journal
        for batch in batches(self._sentences(passages), _characters, sizes):
            results = iter(self.rewriter.rewrite(journal, [p.text for p in batch if p.runs]))
            for passage in batch:
                if passage.runs:
                    yield respelled(passage, next(results), encoding)
                else:
                    yield Respelled(passage, [])
            if meter:
                meter.advance(line_ends(batch), timed=journal.is_live)

    def _sentences(self, passages: Iterable[Passage]) -> Iterator[Passage]:
        for passage in passages:
            self.closing.skipped.update(passage.skipped)
            yield from passage.sentences()

    def _noted(self, lines: Iterable[Line], numbers: Iterator[int]) -> Iterator[Line]:
        for line in lines:
            self.closing.add(next(numbers), line.is_changed, line.reason)
            yield line


def rewrite_lines(job: RewriteJob, lines: Iterable[str], typed: bool) -> None:
    """Rewrite arguments or standard input, a line for each line."""
    table_kind(job.showing.output, job.showing.json)  # refuses a format that cannot be written
    passages = plain_passages((f"{line}\n" for line in lines), bool(job.layout.wrapped))
    if typed:
        job.show(job.lines(passages, None))
    else:
        with Meter("Rewriting", "lines") as meter:
            job.show(job.lines(passages, meter))


def _read_ahead(passages: Iterator[Passage], meter: Meter) -> Iterator[Passage]:
    """Read the start, to refuse bad input before a model loads, and to count a short stream."""
    head = next(batches(passages, _characters, CHUNKS), [])
    more = list(islice(passages, 1))
    if meter.total is None and not more:
        meter.total = line_ends(head)
    return chain(head, more, passages)


def _characters(passage: Passage) -> int:
    return len(passage.source)
