"""Every refusal is {"error": CAUSE}, or in OpenAI's form, and none repeats the texts sent."""

import asyncio
import json
import logging

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from penblend.errors import PenblendError, ServerFailure
from penblend.serve.worker import Busy
from penblend.text.limits import MAX_REQUEST_BYTES

CHAT_PREFIX = "/v1"  # of the routes that follow OpenAI's API
_LONGEST_CAUSE = 500


def _refusal(path: str, status: int, cause: str, headers: dict[str, str] | None = None) -> Response:
    cause = cause[:_LONGEST_CAUSE]
    if path.startswith(CHAT_PREFIX):
        status = 400 if status == 422 else status
        kind = "invalid_request_error" if status < 500 else "server_error"
        body = json.dumps({"error": {"message": cause, "type": kind, "param": None, "code": None}})
    else:
        body = json.dumps({"error": cause})
    return Response(body, status, headers, media_type="application/json")


def _cause(error: RequestValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        return f"The body is not JSON: {first['ctx']['error']}."
    if not (place := ".".join(map(str, first["loc"][1:]))):
        return "The body must be a JSON object, sent with Content-Type: application/json."
    return f"{place}: {first['msg'].removeprefix('Value error, ').rstrip('.')}."


def refusal_of(error: Exception, path: str = "") -> Response:
    """Say why a request failed. A fault of penblend's is logged without its message."""
    if isinstance(error, RequestValidationError):
        return _refusal(path, 422, _cause(error))
    if isinstance(error, HTTPException):
        return _refusal(path, error.status_code, error.detail, dict(error.headers or {}))
    if isinstance(error, Busy):
        return _refusal(path, 503, "The queue is full. Try again shortly.", {"Retry-After": "1"})
    if isinstance(error, PenblendError):
        return _refusal(path, 502 if isinstance(error, ServerFailure) else 422, str(error))
    logging.getLogger(__name__).error("A request failed with %s.", type(error).__name__)
    return _refusal(path, 500, f"penblend failed with {type(error).__name__}.")


async def _refuse(request: Request, error: Exception) -> Response:
    return refusal_of(error, request.scope["path"])


class _Guard:
    """It bounds a request's body, drops its work if its client leaves, and words any failure."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        received, has_body = 0, asyncio.Event()

        async def bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > MAX_REQUEST_BYTES:
                raise HTTPException(413, f"The body is over {MAX_REQUEST_BYTES:,} bytes.")
            if message["type"] == "http.request" and not message.get("more_body"):
                has_body.set()
            return message

        async def watch() -> None:
            await has_body.wait()
            await receive()  # after the body, the only message is that the client has left
            answering.cancel()

        answering = asyncio.ensure_future(self.app(scope, bounded, send))
        watching = asyncio.create_task(watch())
        try:
            await answering
        except asyncio.CancelledError:
            if not watching.done():  # it is the server that is stopping
                raise
        except Exception as error:
            if scope["type"] != "http":
                raise
            await refusal_of(error, scope["path"])(scope, receive, send)
        finally:
            watching.cancel()


def add_refusals(app: FastAPI) -> None:
    app.add_middleware(_Guard)
    for kind in RequestValidationError, HTTPException, Busy, PenblendError:
        app.add_exception_handler(kind, _refuse)
