"""A job of any length: its texts' pieces go to the engine in batches, by way of a journal."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import asdict
from functools import partial
from itertools import chain, islice, repeat, tee
from typing import Any, NamedTuple

from penblend.corpus.styles.target import Controls
from penblend.rewriting.batches import CHUNKS, BatchSizes, batches
from penblend.rewriting.inputs import Input
from penblend.rewriting.journal import Journal
from penblend.rewriting.pipeline import Cut, Rewriting
from penblend.rewriting.rows import rewrite_rows, row_controls
from penblend.rewriting.selection import Verdict
from penblend.text.context import Context
from penblend.text.faults import Fault, Kind

_CHAT_BATCHES = BatchSizes(2, 32)
_STUDENT_BATCHES = BatchSizes(8, 128)  # of which enough go on to a chat model to make its batch
_PIECES_A_REQUEST = 8  # in a batch, so that a server is seldom idle while its last replies come

# It is told how many pieces a batch had, and whether they all took work.
OnBatch = Callable[[int, bool], None]


class _Piece(NamedTuple):
    text: str
    controls: Controls  # those of its row
    context: Context

    @property
    def question(self) -> tuple[str, Controls]:
        """Leave the context out, so that mending one line does not void the journal for all."""
        return self.text, self.controls


class Job:
    """Making one refuses a run that cannot be resumed, and fetches all that the job needs."""

    def __init__(
        self,
        rewriting: Rewriting,
        source: Input,
        journal: Journal,
        model: Mapping[str, object],
        requests: int | None = None,
    ) -> None:
        """`model` names all else that the answers depend on. `requests` go to a server at once."""
        self._rewriting, self._source, self._journal = rewriting, source, journal
        self._controls = row_controls(source.table, rewriting) if source.table else []
        run = {**model, **asdict(rewriting.request.options), **asdict(source.formats)}
        del run["output"]  # which may be spelled in many ways
        self._sizes = BatchSizes(*journal.begin(run, _batch_sizes(rewriting, requests or 0)))
        journal.check_input(piece.question for piece in self._pieces_ahead())
        rewriting.prepare(source.texts(), self._controls)

    def total(self) -> int | None:
        """Count the pieces, unless they are of a long stream."""
        return sum(1 for _ in self._pieces_ahead()) if self._source.is_whole else None

    def verdicts(
        self,
        texts: Iterable[str],
        document: Context | None = None,
        on_batch: OnBatch | None = None,
    ) -> Iterator[Verdict]:
        """Yield each text's verdict as soon as its last piece has one.

        With the context of a `document`, the texts are its passages, in order.
        """
        if document:  # which is of use only when whole, and small batches take twice as long
            first, largest = self._sizes
            self._sizes = BatchSizes(max(first, largest // 2), largest)
        cuts, sent = tee(self._cuts(texts, document))
        # A text with no piece takes a place too, so that a run of them never piles up unwritten.
        places = (place for _, pieces in sent for place in pieces or repeat(None, 1))
        outcomes = self._outcomes(places, on_batch)
        for cut, pieces in cuts:
            found = list(islice(outcomes, len(pieces) or 1))
            yield from self._rewriting.verdicts(cut, list(filter(None, found)))

    def _cuts(
        self, texts: Iterable[str], around: Context | None = None
    ) -> Iterator[tuple[Cut, list[_Piece]]]:
        marked = _going_on(texts) if around else zip(texts, repeat(False))
        for (text, more), controls in zip(marked, chain(self._controls, repeat({})), strict=False):
            cut = self._rewriting.cut([text])
            contexts = self._rewriting.contexts(cut, around and around._replace(goes_on=more))
            yield cut, [_Piece(p, controls, contexts.get(p, Context())) for p in cut.pieces()]
            around = around and around.after(text)

    def _pieces_ahead(self) -> Iterator[_Piece]:
        return (piece for _, pieces in self._cuts(self._source.texts()) for piece in pieces)

    def _outcomes(
        self, places: Iterable[_Piece | None], on_batch: OnBatch | None
    ) -> Iterator[Verdict | None]:
        for batch in batches(places, lambda piece: len(piece.text) if piece else 0, self._sizes):
            # A folder's next document goes on with batches as large as these.
            first, largest = self._sizes
            self._sizes = BatchSizes(min(2 * first, largest), largest)
            pieces = list(filter(None, batch))
            work = partial(self._records, {piece.text: piece.context for piece in pieces})
            records = iter(self._journal.answers([piece.question for piece in pieces], work))
            if on_batch and pieces:
                on_batch(len(pieces), self._journal.is_live)
            yield from (_verdict(*next(records)) if piece else None for piece in batch)

    def _records(
        self, contexts: Mapping[str, Context], questions: list[tuple[str, Controls]]
    ) -> list[Any]:
        """Rewrite a batch, and give its verdicts in the form that JSON can hold."""

        def outcomes(texts: list[str], controls: Controls) -> list[Verdict]:
            return self._rewriting.with_controls(controls).outcomes(texts, contexts)

        options = [{"controls": controls} for _, controls in questions]
        found = rewrite_rows(outcomes, [text for text, _ in questions], options)
        return [(scores, fault and (fault.kind.name, fault.detail)) for scores, fault in found]


def _going_on(texts: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Say of each text whether a later one has prose."""
    held: list[str] = []
    for text in texts:
        if text.strip():
            yield from zip(held, repeat(True))
            held = []
        held.append(text)
    yield from zip(held, repeat(False))


def _verdict(scores: dict[str, float], fault: tuple[str, str] | None) -> Verdict:
    return Verdict(scores, Fault(Kind[fault[0]], fault[1]) if fault else None)


def _batch_sizes(rewriting: Rewriting, requests: int) -> BatchSizes:
    """Choose batches that keep the model efficient, and take it about half a minute at most."""
    config, options = rewriting.engine.config, rewriting.request.options
    if not config.is_pretrained:
        return CHUNKS
    needs_chat = options.needs_chat or not config.student_leads
    first, largest = _CHAT_BATCHES if config.has_chat_model and needs_chat else _STUDENT_BATCHES
    return BatchSizes(max(first, requests), max(largest, _PIECES_A_REQUEST * requests))
