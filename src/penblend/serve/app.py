"""The routes."""

from dataclasses import asdict
from functools import partial
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, HTTPException, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware

from penblend import __version__
from penblend.model import Model
from penblend.rewriting.pipeline import Rewrite
from penblend.serve import schemas
from penblend.serve.refusals import add_refusals
from penblend.serve.worker import Worker
from penblend.text.differences import differences

_PAGE_FILES = {"index.html": "text/html", "page.css": "text/css", "page.js": "text/javascript"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    413: {"model": schemas.Problem, "description": "The body is too large"},
    422: {"model": schemas.Problem, "description": "The request is at fault"},
    503: {"model": schemas.Problem, "description": "The queue is full"},
}


def build_app(model: Model, hosts: list[str]) -> FastAPI:
    """`hosts` are the names that it answers to, so that no web page can rebind its own to it."""
    # FastAPI's documentation pages load scripts from the internet.
    app = FastAPI(title="penblend", version=__version__, docs_url=None, redoc_url=None)
    add_refusals(app)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    worker = Worker()
    _add_api(app, model, worker)
    _add_page(app, model, worker)
    return app


def _add_api(app: FastAPI, model: Model, worker: Worker) -> None:
    post = partial(app.post, responses=_PROBLEMS)

    @app.get("/health")
    async def health() -> schemas.Health:
        return schemas.Health(version=__version__)

    @app.get("/styles")
    async def styles() -> schemas.Styles:
        return schemas.Styles(styles=model.styles, paired=model._engine.config.paired)

    @post("/generate")
    async def generate(request: schemas.GenerateRequest) -> schemas.Samples:
        samples = await worker.alone(partial(model.generate, **request.model_dump()))
        return schemas.Samples(samples=[schemas.Sample(text=s, style=s.style) for s in samples])

    @post("/rewrite")
    async def rewrite(request: schemas.RewriteRequest) -> schemas.Results:
        options = request.model_dump(exclude={"texts"})
        results = await worker.each(repr(options), partial(model.rewrite, **options), request.texts)
        return schemas.Results(results=list(map(_with_edits, results)))

    @post("/encode")
    async def encode(request: schemas.TextsRequest) -> schemas.Encoded:
        vectors = await worker.alone(partial(model.encode, request.texts))
        return schemas.Encoded(vectors=vectors.astype(float).round(6).tolist())

    @post("/decode")
    async def decode(request: schemas.DecodeRequest) -> schemas.Decoded:
        return schemas.Decoded(texts=await worker.alone(partial(model.decode, request.vectors)))


def _with_edits(result: Rewrite) -> schemas.Result:
    edits = [schemas.Edit(**edit._asdict()) for edit in differences(result.source, result.text)]
    return schemas.Result(**asdict(result), edits=edits)


def _add_page(app: FastAPI, model: Model, worker: Worker) -> None:
    """Routes under /page belong to the page, and are no part of the API."""

    @app.get("/", include_in_schema=False)
    async def index() -> Response:
        return await page_file("index.html")

    @app.get("/page/abilities", include_in_schema=False)
    async def abilities() -> dict[str, bool]:
        engine = model._engine
        return {
            "writes": bool(engine.sampler),
            "rewrites": engine.rewrites,
            "vectors": bool(engine.vectors),
        }

    @app.get("/page/{name}", include_in_schema=False)
    async def page_file(name: str) -> Response:
        if name not in _PAGE_FILES:
            raise HTTPException(404)
        content = (files("penblend.serve") / "page" / name).read_bytes()
        return Response(content, headers=_PAGE_HEADERS, media_type=_PAGE_FILES[name])

    @app.post("/page/walk", include_in_schema=False)
    async def walk(request: schemas.WalkRequest) -> schemas.Decoded:
        first, last = request.texts
        return schemas.Decoded(texts=await worker.alone(partial(model.interpolate, first, last)))

    @app.post("/page/map", include_in_schema=False)
    async def latent_map(request: schemas.TextsRequest) -> dict[str, Any]:
        plane = model._vectors()
        points = await worker.alone(partial(plane.points, request.texts))
        return {"outlines": plane.outlines(), "points": points}
