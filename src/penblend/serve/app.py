"""The routes of the API."""

import asyncio
from functools import partial
from typing import Any

from fastapi import FastAPI
from fastapi.middleware.trustedhost import TrustedHostMiddleware

from penblend import __version__
from penblend.corpus.arguments import text_list
from penblend.errors import PenblendError
from penblend.protocols import Options
from penblend.rewriting.results import Rewrite, choice_records
from penblend.serve import schemas
from penblend.serve.chat_routes import add_chat
from penblend.serve.editor_routes import add_editor
from penblend.serve.page_routes import add_page
from penblend.serve.refusals import add_refusals
from penblend.serve.served import Served
from penblend.serve.worker import Worker, chat_cost
from penblend.text.differences import differences
from penblend.writing.options import GenerateOptions

_PROBLEMS: dict[int | str, dict[str, Any]] = {
    413: {"model": schemas.Problem, "description": "The body is too large"},
    422: {"model": schemas.Problem, "description": "The request is at fault"},
    502: {"model": schemas.Problem, "description": "The chat model's server has failed"},
    503: {"model": schemas.Problem, "description": "The queue is full"},
}


def build_app(served: Served, hosts: list[str]) -> FastAPI:
    """Build an app that answers only to `hosts`, so that no web page can rebind a name to it."""
    # FastAPI's documentation pages load scripts from the internet.
    app = FastAPI(title="penblend", version=__version__, docs_url=None, redoc_url=None)
    add_refusals(app)
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts)
    worker = Worker(chat_cost) if served.model._config.has_chat_model else Worker()
    _add_api(app, served, worker)
    for add_routes in add_chat, add_page, add_editor:
        add_routes(app.router, served, worker)
    return app


def _add_api(app: FastAPI, served: Served, worker: Worker) -> None:
    model, post = served.model, partial(app.post, responses=_PROBLEMS)

    @app.get("/health")
    async def health() -> schemas.Health:
        return schemas.Health(version=__version__)

    @app.get("/styles")
    async def styles() -> schemas.Styles:
        return schemas.Styles(styles=served.styles, paired=model._config.paired)

    @post("/generate")
    async def generate(request: schemas.GenerateRequest) -> schemas.Samples:
        if served.bare:
            raise PenblendError("Writing needs a model. Give its folder to penblend serve.")
        rounds, samples = model._generated(GenerateOptions(**request.model_dump())), []
        while (more := await worker.alone(lambda: next(rounds, None))) is not None:
            samples += more
        return schemas.Samples(samples=[schemas.Sample(text=s, style=s.style) for s in samples])

    @post("/rewrite")
    async def rewrite(request: schemas.RewriteRequest) -> schemas.Results:
        options = Options(**request.model_dump(exclude={"texts"}))
        rewriting = served.rewriting(options)
        cut = await asyncio.to_thread(rewriting.cut, text_list(request.texts))
        contexts = await asyncio.to_thread(rewriting.contexts, cut)
        work = partial(rewriting.outcomes, contexts=contexts)
        outcomes = await worker.each(repr((options, contexts)), work, cut.pieces())
        return schemas.Results(results=list(map(_with_edits, rewriting.joined(cut, outcomes))))

    @post("/encode")
    async def encode(request: schemas.TextsRequest) -> schemas.Encoded:
        vectors = await worker.alone(partial(model.encode, request.texts))
        return schemas.Encoded(vectors=vectors.astype(float).round(6).tolist())

    @post("/decode")
    async def decode(request: schemas.DecodeRequest) -> schemas.Decoded:
        return schemas.Decoded(texts=await worker.alone(partial(model.decode, request.vectors)))


def _with_edits(result: Rewrite) -> schemas.Result:
    edits = [edit._asdict() for edit in differences(result.source, result.text)]
    choices = choice_records(result.source, result.choices)
    return schemas.Result.model_validate(vars(result) | {"edits": edits, "choices": choices})
