"""A real `penblend serve` on loopback, and a client for it."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from types import SimpleNamespace

import uvicorn

from penblend.serve.app import build_app


class Server:
    def __init__(self, process):
        self.process = process
        self.url = process.stderr.readline().split()[-1]

    def call(self, route, body=None, headers=None):
        """The status and the answer. A body of bytes is sent as it is."""
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        headers = {"Content-Type": "application/json", **(headers or {})}
        with closing(HTTPConnection(self.url.removeprefix("http://"), timeout=60)) as connection:
            connection.request("GET" if body is None else "POST", route, data, headers)
            response = connection.getresponse()
            is_json = "json" in response.headers["Content-Type"]
            return response.status, json.load(response) if is_json else response.read()


@contextmanager
def serving(folder, *flags):
    command = [sys.executable, "-m", "penblend", "serve", folder, "--port=0", *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=os.environ | {"OMP_NUM_THREADS": "1"}, **pipes) as process:
        try:
            yield Server(process)
        finally:
            process.kill()


@contextmanager
def serving_here(served):
    """Serve from a thread of this process, where a test's stand-ins hold."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        running = uvicorn.Server(uvicorn.Config(build_app(served, ["127.0.0.1"]), log_config=None))
        (thread := threading.Thread(target=running.run, args=[[listener]], daemon=True)).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{listener.getsockname()[1]}")
        finally:
            running.should_exit = True
            thread.join(30)
