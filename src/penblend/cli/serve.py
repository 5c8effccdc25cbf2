import socket
import sys
from importlib.util import find_spec
from pathlib import Path

from penblend.cli.options import DeviceFlag, Requests, Server
from penblend.corpus.arguments import check_range
from penblend.errors import PenblendError

_LOOPBACK = ["127.0.0.1", "localhost", "[::1]"]


def serve(
    model: Path | None = None,
    /,
    *,
    port: int = 8000,
    host: str = "127.0.0.1",
    server: Server = None,
    requests: Requests = None,
    teacher: str | None = None,
    device: DeviceFlag = "auto",
) -> None:
    """Serve a page to rewrite in, a JSON API, and an OpenAI-compatible API for other programs.

    Parameters
    ----------
    model
        The model's folder or hub id. With none, each request describes its style.
    port
        0 takes any free one.
    host
        The address to listen on. There is no login, so any other lets others use the model.
    teacher
        With no model, another chat model, by hub id or folder.
    """
    if model and teacher:
        raise PenblendError("A model has its own chat model, so it takes no --teacher.")
    check_range("port", port, 0, 65535, whole=True)
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise PenblendError(
            'This needs fastapi and uvicorn. In a clone of penblend, run: pip install ".[serve]"'
        )
    import uvicorn

    from penblend.api.model import Placement, load
    from penblend.serve.app import build_app
    from penblend.serve.served import Served

    address = host.strip("[]")
    host, family = (f"[{address}]", socket.AF_INET6) if ":" in host else (host, socket.AF_INET)
    if model is None:
        served = Served.with_no_model(teacher, Placement(device, server, requests))
    else:
        served = Served(load(model, server=server, requests=requests, device=device))
    app = build_app(served, _LOOPBACK if host in _LOOPBACK else ["*"])
    try:
        listener = socket.create_server((address, port), family=family)
    except OSError as error:
        raise PenblendError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --port or --host."
        ) from None
    with listener:
        # Accepted sockets inherit this; without it each answer waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        print(f"Serving on http://{host}:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
        uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
