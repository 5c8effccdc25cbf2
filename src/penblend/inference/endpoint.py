"""JSON requests to the one address that the user gave, with only the key that is meant for it."""

import ipaddress
import os
import time
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from penblend.corpus.corpus import tidy
from penblend.errors import PenblendError, ServerFailure

_TIMEOUT_VARIABLE, _USUAL_TIMEOUT_SECONDS = "PENBLEND_TIMEOUT", 300
_RETRY_SECONDS = (0.5, 1, 2, 4)  # the waits between attempts
_LONGEST_WAIT_SECONDS = 60  # that a server's Retry-After can ask for
_QUOTED_CHARACTERS = 200  # of a server's own message
_REJECTIONS = 400, 403, 413, 422  # statuses that a request's fields or text can cause


class Rejection(ServerFailure):
    """The server refused what the request held, so another form or text may work."""

    def __init__(self, message: str, server_message: str) -> None:
        self.server_message, self.quoted = server_message, _shortened(server_message)
        super().__init__(f"{message} {self.quoted}")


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


def _timeout_seconds() -> float:
    with suppress(ValueError):
        if 0 < (seconds := float(os.environ.get(_TIMEOUT_VARIABLE, _USUAL_TIMEOUT_SECONDS))) < 1e6:
            return seconds
    raise PenblendError(f"{_TIMEOUT_VARIABLE} must be a number of seconds, such as 900.")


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
            base_url=url.rstrip("/").removesuffix("/chat/completions"),
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=_timeout_seconds(),
            limits=limits,
            # A client that is given its transport ignores the proxy variables.
            transport=httpx2.HTTPTransport(limits=limits) if _is_this_machine(host) else None,
        )

    def items(self, path: str, field: str, body: dict[str, Any] | None = None) -> list[Any]:
        """Post `body`, or get the path if there is none, and return the list in a `field`."""
        import httpx2

        for wait in *_RETRY_SECONDS, None:
            try:
                response = self._client.request("POST" if body else "GET", path, json=body)
            except httpx2.ReadTimeout:
                failure = ServerFailure(
                    f"The server timed out after {self._client.timeout.read:g} seconds. To wait "
                    f"longer, set {_TIMEOUT_VARIABLE} to a number of seconds."
                )
            except httpx2.HTTPError as error:
                failure = ServerFailure(
                    f"The server did not answer: {_shortened(self._hidden(str(error)))}"
                )
            else:
                with suppress(ValueError, LookupError, TypeError):
                    if response.is_success and isinstance(found := response.json()[field], list):
                        return found
                failure = self._failure(response.status_code, self._hidden(response.text))
                # A gateway may report a passing fault with status 200.
                may_pass = response.is_success or response.is_server_error
                if not (may_pass or response.status_code in (408, 429)):
                    break
                if wait and (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = min(int(asked), _LONGEST_WAIT_SECONDS)
            time.sleep(wait or 0)
        raise failure

    def _failure(self, status: int, text: str) -> ServerFailure:
        message = f"The server refused with status {status}."
        if status < 300:
            return ServerFailure(f"The server's answer is not in OpenAI's form: {_shortened(text)}")
        if status in (401, 403):
            message += f" It takes its key from {self._variable}."
        if status == 401:  # whose text may quote a part of the key
            return ServerFailure(message)
        if status == 404:
            message += " Check the model's name, and the URL's /v1."
        if status in _REJECTIONS:
            return Rejection(message, text)
        return ServerFailure(f"{message} {_shortened(text)}")

    def _hidden(self, text: str) -> str:
        return text.replace(self._key, "KEY") if self._key else text


def _shortened(text: str) -> str:
    return tidy(text)[:_QUOTED_CHARACTERS]
