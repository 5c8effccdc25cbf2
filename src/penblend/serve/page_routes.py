"""The page's files, its walk and its map. Routes under /page are no part of the API."""

from functools import partial
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from fastapi import APIRouter, HTTPException, Response

from penblend.api.model import Model
from penblend.corpus.arguments import text_list
from penblend.errors import PenblendError
from penblend.serve import schemas
from penblend.serve.served import Served
from penblend.serve.worker import Worker
from penblend.text.documents.formats import MARKED_KINDS, WORD
from penblend.text.limits import CONTROL_RANGES, MAX_BRIEF_CHARACTERS, MAX_REQUEST_CHARACTERS

_LARGEST_FILE = 2_500_000  # bytes, which in base64 leave room in a request for the rewrites
_FILES = {file.name: file for file in (files("penblend.serve") / "page").iterdir()}
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def add_page(app: APIRouter, served: Served, worker: Worker) -> None:
    model = served.model
    get, post = (partial(route, include_in_schema=False) for route in (app.get, app.post))

    @get("/")
    async def index() -> Response:
        return await page_file("index.html")

    @get("/page/abilities")
    async def abilities() -> dict[str, Any]:
        return _abilities(served)

    @get("/page/{name}")
    async def page_file(name: str) -> Response:
        if name not in _FILES:
            raise HTTPException(404)
        kind = _TYPES.get(PurePath(name).suffix)
        return Response(_FILES[name].read_bytes(), headers=_HEADERS, media_type=kind)

    @post("/page/walk")
    async def walk(request: schemas.WalkRequest) -> schemas.Decoded:
        return schemas.Decoded(texts=await worker.alone(partial(_steps, model, *request.texts)))

    @post("/page/map")
    async def latent_map(request: schemas.TextsRequest) -> dict[str, Any]:
        return await worker.alone(partial(_map, model, request.texts))


def _abilities(served: Served) -> dict[str, Any]:
    """Say what a model can do, which decides what the page shows."""
    model = served.model
    config, can = model._config, model._abilities
    several = len(model.styles) > 1
    is_only_prompted = config.has_chat_model and config.base is None
    return {
        "fingerprint": model.fingerprint,
        "bare": served.bare,
        "writes": can.writes and not served.bare,
        "blends": can.blends and several,
        "briefs": can.takes_constraints,
        "rewrites": can.rewrites and (several or can.restyles),
        "chats": config.has_chat_model,
        "vectors": can.has_vectors,
        "maps": can.has_vectors or model._has_voices,
        "attributes": can.attributes,
        "controls": CONTROL_RANGES if config.paired and not is_only_prompted else {},
        "suffixes": [".txt", WORD, *MARKED_KINDS],
        "largestFile": _LARGEST_FILE,
        "longestText": MAX_REQUEST_CHARACTERS,
        "longestBrief": MAX_BRIEF_CHARACTERS,
    }


def _map(model: Model, texts: list[str]) -> dict[str, Any]:
    """Draw the styles and the texts among the model's vectors, or else in the style space."""
    has_vectors = model._abilities.has_vectors
    space = model._vectors() if has_vectors else model._voices
    styles = model.styles if has_vectors else model._voices.styles
    return {"styles": styles, "outlines": space.outlines(), "points": space.points(texts)}


def _steps(model: Model, first: str, last: str) -> list[str]:
    """Walk from one sentence to the other, leaving out blank and repeated steps."""
    fitting = model._vectors().fitting(text_list([first, last]))
    for end, fits in zip(("first", "last"), fitting, strict=True):
        if not fits:
            raise PenblendError(f"The {end} sentence is too long for a walk. Shorten it.")
    steps = map(str.strip, model.interpolate(first, last))
    before_last = dict.fromkeys(step for step in steps if step and step != last.strip())
    return [*before_last, last.strip()]
