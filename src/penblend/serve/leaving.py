"""Stopping a request's work when its client has left."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send


class DropOnLeaving:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_body = asyncio.Event()

        async def noting_the_end() -> Message:
            message = await receive()
            if message["type"] == "http.request" and not message.get("more_body"):
                has_body.set()
            return message

        async def watch() -> None:
            await has_body.wait()
            await receive()  # after the body, the only message is that the client has left
            answering.cancel()

        answering = asyncio.ensure_future(self.app(scope, noting_the_end, send))
        watching = asyncio.create_task(watch())
        try:
            await answering
        except asyncio.CancelledError:
            if not watching.done():  # it is the server that is stopping
                raise
        finally:
            watching.cancel()
