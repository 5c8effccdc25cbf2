"""JSON requests to the one address that the user gave, with only the key that is meant for it."""

import ipaddress
import os
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from penblend.corpus.corpus import tidy
from penblend.errors import PenblendError

_TIMEOUT_SECONDS = 120
_RETRY_SECONDS = (0.5, 1, 2, 4)  # the waits between attempts
_LONGEST_WAIT_SECONDS = 60  # that a server's Retry-After can ask for
_QUOTED_CHARACTERS = 200  # of a server's own message


class BadRequest(PenblendError):
    """The server refused the request's content, so another form of it may work."""

    def __init__(self, message: str, server_message: str) -> None:
        super().__init__(message)
        self.server_message = server_message


def is_url(name: str) -> bool:
    """Say whether a name is a server's address, and not a hub id or a folder."""
    return name.lower().startswith(("http://", "https://"))


def key_variable(url: str) -> str:
    """Name the environment variable that holds the key for this address."""
    parts = urlsplit(url)
    is_openai = (parts.scheme, parts.netloc.lower()) == ("https", "api.openai.com")
    return "OPENAI_API_KEY" if is_openai else "PENBLEND_API_KEY"


def _is_this_machine(host: str) -> bool:
    with suppress(ValueError):
        address = ipaddress.ip_address(host)
        return address.is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


class Endpoint:
    """An OpenAI-compatible API. It follows no redirect, and takes no proxy to this machine."""

    def __init__(self, url: str) -> None:
        import httpx2

        try:
            self._variable, host = key_variable(url), httpx2.URL(url).host
        except (ValueError, httpx2.InvalidURL):
            host = ""
        if not (is_url(url) and host):
            raise PenblendError(
                "Give the server as a URL, such as http://localhost:11434/v1#MODEL."
            )
        self._key = os.environ.get(self._variable, "").strip()
        # The caller bounds its requests, and the usual limits would queue all those over 100.
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        self._client = httpx2.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=_TIMEOUT_SECONDS,
            limits=limits,
            # A client that is given its transport ignores the proxy variables.
            transport=httpx2.HTTPTransport(limits=limits) if _is_this_machine(host) else None,
        )

    def call(self, path: str, body: dict[str, Any] | None = None) -> Any:
        """Post `body`, or get the path if there is none, and return the answer's JSON."""
        import httpx2

        for wait in *_RETRY_SECONDS, None:
            try:
                response = self._client.request("POST" if body else "GET", path, json=body)
            except httpx2.HTTPError as error:
                failure = PenblendError(f"The server did not answer: {self._quoted(str(error))}")
            else:
                if response.is_success:
                    return response.json()
                failure = self._refusal(response.status_code, response.text)
                if response.status_code not in (408, 429) and not response.is_server_error:
                    break
                if wait and (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = min(int(asked), _LONGEST_WAIT_SECONDS)
            time.sleep(wait or 0)
        raise failure

    def _refusal(self, status: int, text: str) -> PenblendError:
        message = f"The server refused with status {status}."
        if status in (401, 403):  # whose text may quote a part of the key
            return PenblendError(f"{message} It takes its key from {self._variable}.")
        if status == 404:
            message += " Check the model's name, and the URL's /v1."
        message += f" {self._quoted(text)}"
        return BadRequest(message, text) if status in (400, 422) else PenblendError(message)

    def _quoted(self, text: str) -> str:
        hidden = text.replace(self._key, "KEY") if self._key else text
        return tidy(hidden)[:_QUOTED_CHARACTERS]
