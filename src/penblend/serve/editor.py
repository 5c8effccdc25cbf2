"""A document as the page's editor has it: pieces, each of which can take another wording."""

import asyncio
import io
from collections.abc import AsyncIterator, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any

from penblend.errors import PenblendError
from penblend.rewriting.pipeline import Rewriting
from penblend.rewriting.results import NEEDS_NO_CHANGE
from penblend.rewriting.selection import Verdict
from penblend.serve.worker import Worker
from penblend.text.context import Context, has_paragraphs, terms_of
from penblend.text.differences import differences
from penblend.text.documents.formats import MARKED_KINDS, WORD
from penblend.text.documents.passages import Passage, Reading
from penblend.text.documents.plain import plain_passages
from penblend.text.documents.word import SEAM, WordDocument
from penblend.text.faults import Fault, Kind, kind_of, reason_for
from penblend.text.sentences import sentence_spans

Record = dict[str, Any]

_CHOICES = 4


def text_passages(text: str, suffix: str, how: Reading | None = None) -> Iterable[Passage]:
    """Read a text as the command reads a file with this suffix."""
    lines = io.StringIO(text, newline="")
    if suffix in MARKED_KINDS:
        return MARKED_KINDS[suffix](list(lines), how)
    return plain_passages(lines, wrapped=None)


def word_passages(document: WordDocument) -> Iterator[Passage]:
    return (passage for paragraph in document.paragraphs for passage in paragraph.passages())


class Editor:
    """Its pieces spell the document. One that has prose is a sentence or a short paragraph."""

    def __init__(self, passages: Iterable[Passage], rewriting: Rewriting, suffix: str) -> None:
        self._rewriting, self._suffix = rewriting, suffix
        parts = [part for passage in passages for part in passage.sentences()]
        self.skipped = sorted({kind for part in parts for kind in part.skipped})
        self._cut = cut = rewriting.cut([part.text for part in parts])
        pieces = (p for part, cuts in zip(parts, cut.spans, strict=True) for p in part.parts(cuts))
        self._pieces = [p if rewriting.engine.fits(p.text) else Passage(p.source) for p in pieces]

    def pieces(self) -> list[Record]:
        return [
            {
                "place": place,
                "source": self._shown(piece.source),
                "prose": piece.text,
                "sentences": len(sentence_spans(piece.text)),
            }
            for place, piece in enumerate(self._pieces)
        ]

    async def answers(
        self, places: list[int], worker: Worker, kind: Hashable
    ) -> AsyncIterator[dict[int, Record]]:
        """Yield each turn's answers, by place. Editors of one `kind` may share a turn."""
        texts = [self._piece(place).text for place in places]
        contexts = await asyncio.to_thread(self._contexts)
        kind, work = (kind, *contexts.items()), partial(self._rewriting.outcomes, contexts=contexts)
        while places:
            length = worker.turn_length(texts)
            verdicts = await worker.each(kind, work, texts[:length])
            placed = zip(places[:length], verdicts, strict=True)
            yield {place: self._answer(place, verdict) for place, verdict in placed}
            places, texts = places[length:], texts[length:]

    def choice(self, place: int, prose: str) -> Record | None:
        """Describe a wording of a piece, or return None if it would break the markup."""
        piece = self._piece(place)
        if (source := piece.respelled(prose)) is None:
            return None
        edits = differences(piece.text, prose)
        return {"prose": prose, "source": self._shown(source), "edits": edits}

    def _contexts(self) -> dict[str, Context]:
        """Find the document's terms. Lines with no blank one or markup between stand alone."""
        if not (self._suffix in (WORD, *MARKED_KINDS) or has_paragraphs(self.respelled({}))):
            return self._rewriting.contexts(self._cut)
        return self._rewriting.contexts(self._cut, Context(terms=terms_of(self._cut.texts)))

    def _answer(self, place: int, verdict: Verdict) -> Record:
        """List a piece's best rewrites, with any reason to read them or for having none."""
        choices = list(filter(None, (self.choice(place, prose) for prose in verdict.scores)))
        fault = Fault(Kind.SPOILED) if verdict.scores and not choices else verdict.fault
        return {
            "choices": choices[:_CHOICES],
            "reason": reason_for(fault),
            "needsReading": kind_of(fault) not in (None, *NEEDS_NO_CHANGE),
        }

    def respelled(self, wordings: Mapping[int, str]) -> str:
        """Spell the whole document, with these wordings at their places."""
        sources = [piece.source for piece in self._pieces]
        for place, prose in wordings.items():
            if (source := self._piece(place).respelled(prose)) is None:
                raise PenblendError(f"Nothing is saved, since {Kind.SPOILED.value}.")
            sources[place] = source
        return "".join(sources)

    def _piece(self, place: int) -> Passage:
        if not (0 <= place < len(self._pieces) and self._pieces[place].runs):
            raise PenblendError("The text has no such sentence. Press Rewrite again.")
        return self._pieces[place]

    def _shown(self, source: str) -> str:
        return source.replace(SEAM, "") if self._suffix == WORD else source
