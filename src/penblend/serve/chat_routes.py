"""OpenAI's chat API, in which a style is a model's name and the last user message is the text."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any
from uuid import uuid4

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import JSONResponse, StreamingResponse

from penblend.corpus.arguments import text_list
from penblend.corpus.corpus import style_key
from penblend.corpus.styles.weights import style_index
from penblend.errors import PenblendError
from penblend.protocols import Options
from penblend.serve import schemas
from penblend.serve.editor import Editor, Record, text_passages
from penblend.serve.refusals import CHAT_PREFIX, refusal_of
from penblend.serve.served import Served
from penblend.serve.worker import Worker
from penblend.text.faults import Kind

_PROOFREAD = "proofread"
_ERRORS: dict[int | str, Record] = {"default": {"description": "An error, in OpenAI's form"}}


def add_chat(app: APIRouter, served: Served, worker: Worker) -> None:
    """Add the routes that programs with an OpenAI-compatible address call."""
    started = int(time.time())
    is_taken = _PROOFREAD in map(style_key, served.styles)
    proofreads = served.model._config.has_chat_model and not is_taken
    names = [*served.styles, _PROOFREAD] if proofreads else served.styles

    def model_record(style: str) -> Record:
        return {"id": style, "object": "model", "created": started, "owned_by": "penblend"}

    def check_style(name: str) -> None:
        try:
            if not served.bare:
                style_index(name, names)
        except PenblendError as error:
            raise HTTPException(404, str(error)) from None

    @app.get(f"{CHAT_PREFIX}/models")
    async def models() -> Record:
        return {"object": "list", "data": list(map(model_record, names))}

    @app.get(f"{CHAT_PREFIX}/models/{{name:path}}")
    async def model(name: str) -> Record:
        check_style(name)
        return model_record(name)

    @app.post(f"{CHAT_PREFIX}/chat/completions", responses=_ERRORS)
    async def completions(request: schemas.ChatRequest) -> Response:
        check_style(request.model)
        proofread = proofreads and style_key(request.model) == _PROOFREAD
        rewriting = served.rewriting(
            Options(proofread=True) if proofread else Options(request.model)
        )
        passages = text_passages(_text_of(request.messages), ".txt")
        reply = _Reply(request.model, await asyncio.to_thread(Editor, passages, rewriting, ".txt"))
        parts = reply.parts(worker)
        if not request.stream:
            return JSONResponse(reply.completion("".join([part async for part in parts])))
        first = await anext(parts)  # so that a failure at the start still has its HTTP status
        return StreamingResponse(_events(reply, first, parts), media_type="text/event-stream")


def _text_of(messages: list[schemas.ChatMessage]) -> str:
    """Give the last user message's text, or refuse one that is not only text."""
    content = next((m.content for m in reversed(messages) if m.role == "user"), None)
    if content is None:
        raise PenblendError("Send the text to rewrite as the last user message.")
    if not isinstance(content, str):
        if any(part.type != "text" for part in content):
            raise PenblendError("Only text can be rewritten. Leave out any image, sound or file.")
        content = "\n".join(part.text for part in content)
    return text_list(schemas.bounded([content]))[0]


class _Reply:
    """It gives a text's rewrite in OpenAI's forms, with what the checks found."""

    def __init__(self, style: str, editor: Editor) -> None:
        self._editor, self._is_changed = editor, False
        self._head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": style}
        self._reasons: list[str] = []
        self._to_read: list[Record] = []

    async def parts(self, worker: Worker) -> AsyncIterator[str]:
        """Yield the rewrite, a turn at a time. No words come before they are checked."""
        pieces, sent = await asyncio.to_thread(self._editor.pieces), 0
        texts = [piece["source"] for piece in pieces]
        places = [piece["place"] for piece in pieces if piece["prose"]]
        kind = CHAT_PREFIX, self._head["model"]
        async for answers in self._editor.answers(places, worker, kind):
            for place, answer in answers.items():
                best = next(iter(answer["choices"]), pieces[place])
                self._note(pieces[place]["prose"], best["prose"], answer)
                texts[place] = best["source"]
            yield "".join(texts[sent : (sent := max(answers) + 1)])
        yield "".join(texts[sent:])

    def completion(self, text: str) -> Record:
        choice = _choice("stop", message={"role": "assistant", "content": text})
        return self._head | {"object": "chat.completion", "choices": [choice]} | self._findings()

    def chunk(self, finish_reason: str | None = None, **delta: str) -> Record:
        body = {"object": "chat.completion.chunk", "choices": [_choice(finish_reason, delta=delta)]}
        return self._head | body | (self._findings() if finish_reason else {})

    def _note(self, source: str, text: str, answer: Record) -> None:
        self._is_changed |= text != source
        self._reasons.append(answer["reason"])
        if answer["needsReading"]:
            self._to_read.append({"source": source, "text": text, "reason": answer["reason"]})

    def _findings(self) -> Record:
        reasons = [piece["reason"] for piece in self._to_read]
        if self._is_changed:
            status = "review" if reasons else "rewritten"
        else:
            status, reasons = "unchanged", reasons or self._reasons or [Kind.NO_WORDS.value]
        reason = next(iter(reasons), "")
        return {"penblend": {"status": status, "reason": reason, "review": self._to_read}}


def _choice(finish_reason: str | None, **fields: Any) -> Record:
    return {"index": 0, **fields, "logprobs": None, "finish_reason": finish_reason}


async def _events(reply: _Reply, first: str, rest: AsyncIterator[str]) -> AsyncIterator[str]:
    """Yield the reply as server-sent events. A failure is the last one."""

    def event(record: Record) -> str:
        return f"data: {json.dumps(record)}\n\n"

    try:
        yield event(reply.chunk(role="assistant", content=first))
        async for part in rest:
            yield event(reply.chunk(content=part))
        yield event(reply.chunk("stop")) + "data: [DONE]\n\n"
    except Exception as error:  # the status has been sent, so only the body can tell
        yield event(json.loads(bytes(refusal_of(error, CHAT_PREFIX).body)))
