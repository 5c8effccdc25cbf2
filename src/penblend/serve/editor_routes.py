"""The routes of the page's editor. Only the rewriting itself waits for a turn of the model."""

import asyncio
import csv
import json
from base64 import b64decode
from collections.abc import AsyncIterator
from functools import partial
from io import BytesIO

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from penblend.corpus.corpus import PAIR_STYLES
from penblend.corpus.glossaries import checked_entries
from penblend.corpus.writing import table_line
from penblend.errors import PenblendError
from penblend.protocols import Options
from penblend.serve import schemas
from penblend.serve.editor import Editor, Record, text_passages, word_passages
from penblend.serve.refusals import refusal_of
from penblend.serve.served import Served
from penblend.serve.worker import Worker
from penblend.text.documents.formats import WORD
from penblend.text.documents.passages import Reading
from penblend.text.documents.word import WordDocument
from penblend.text.documents.word_edits import Revisions
from penblend.text.limits import MAX_REQUEST_CHARACTERS


def add_editor(app: APIRouter, served: Served, worker: Worker) -> None:
    post = partial(app.post, include_in_schema=False)

    async def editor_of(
        request: schemas.EditorRequest, document: WordDocument | None = None
    ) -> Editor:
        settings = request.settings
        options = Options(
            **settings.model_dump(exclude={"described", "glossary"}),
            glossary=_glossary(settings.glossary),
        )
        rewriting = served.rewriting(options, settings.described)
        if request.word is None:
            how = Reading(settings.proofread)
            passages = await asyncio.to_thread(text_passages, request.text, request.suffix, how)
        else:
            document = document or await asyncio.to_thread(
                _opened, request.word, settings.proofread
            )
            passages = word_passages(document)
        return await asyncio.to_thread(
            Editor, passages, rewriting, WORD if document else request.suffix
        )

    @post("/page/pieces")
    async def pieces(request: schemas.EditorRequest) -> Record:
        editor = await editor_of(request)
        return {"pieces": await asyncio.to_thread(editor.pieces), "skipped": editor.skipped}

    @post("/page/rewrite")
    async def rewrite(request: schemas.PlacesRequest) -> Response:
        lines = _answer_lines(await editor_of(request), request.places, worker)
        return StreamingResponse(lines, media_type="application/x-ndjson")

    @post("/page/choices")
    async def choices(request: schemas.WordingsRequest) -> list[Record | None]:
        editor = await editor_of(request)
        found = (editor.choice(wording.place, wording.prose) for wording in request.wordings)
        return await asyncio.to_thread(list, found)

    @post("/page/open-word")
    def open_word(request: schemas.WordRequest) -> Record:
        document = _opened(request.word)
        return {"text": _prose_of(document), "skipped": sorted(set(document.skipped))}

    @post("/page/save-word")
    async def save_word(request: schemas.SaveWordRequest) -> Response:
        document = await asyncio.to_thread(_opened, request.word, request.settings.proofread)
        editor = await editor_of(request, document)
        wordings = {wording.place: wording.prose for wording in request.wordings}
        source = await asyncio.to_thread(editor.respelled, wordings)
        content = await asyncio.to_thread(_saved, document, source, request.tracked)
        return Response(content, media_type="application/octet-stream")

    @post("/page/pairs")
    def pairs(request: schemas.PairsRequest) -> Response:
        rows = [PAIR_STYLES, *((pair.source, pair.target) for pair in request.pairs)]
        table = "".join(table_line(PAIR_STYLES, row, ".csv") + "\n" for row in rows)
        return Response(table, media_type="text/csv")


async def _answer_lines(editor: Editor, places: list[int], worker: Worker) -> AsyncIterator[str]:
    """Yield a line of JSON a turn, with the answers by place. A failure is the last line."""
    try:
        async for answers in editor.answers(places, worker, kind=object()):
            yield json.dumps({"answers": answers}) + "\n"
    except Exception as error:  # the status has been sent, so only the body can tell
        yield bytes(refusal_of(error).body).decode() + "\n"


def _glossary(text: str) -> dict[str, str]:
    """Read a row from each line. One that is pasted from a spreadsheet has a tab for its comma."""
    rows = []
    for line in text.splitlines():
        cells = next(
            csv.reader([line], delimiter="\t" if "\t" in line else ",", skipinitialspace=True)
        )
        term, instead, *rest = map(str.strip, [*cells, "", ""])
        if any(rest):
            raise PenblendError(
                f"The glossary's row for {term!r} has over two cells. Put quotes around a term "
                "that has a comma."
            )
        if (term or instead) and (term.lower(), instead.lower()) != ("term", "instead"):
            rows.append((term, instead))
    return checked_entries(rows, "The glossary")


def _opened(encoded: str, all_prose: bool = False) -> WordDocument:
    """Read a Word file from base64, or refuse one that is damaged or has too much prose."""
    try:
        content = b64decode(encoded, validate=True)
    except ValueError:
        raise PenblendError("The file is not in base64.") from None
    document = WordDocument(BytesIO(content), Reading(all_prose))
    if len(_prose_of(document)) > MAX_REQUEST_CHARACTERS:
        raise PenblendError(
            f"This page takes {MAX_REQUEST_CHARACTERS:,} characters at a time. For more, use "
            "penblend rewrite -i."
        )
    return document


def _prose_of(document: WordDocument) -> str:
    """Give the paragraphs that can be rewritten, a line each."""
    return "\n".join("".join(paragraph.texts) for paragraph in document.paragraphs)


def _saved(document: WordDocument, source: str, tracked: bool) -> bytes:
    """Give the file with a new source for its passages, in which a line is a paragraph."""
    revisions = Revisions(document.root) if tracked else None
    for paragraph, line in zip(document.paragraphs, source.split("\n")[:-1], strict=True):
        paragraph.respell(line, revisions)
    return document.to_bytes()
