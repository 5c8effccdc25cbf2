"""A real `penblend serve` on loopback, and a client for it."""

import json
import os
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection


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
