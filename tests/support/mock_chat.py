"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import re
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from scripted_chat import quoted


def told(messages):
    """The instruction, and then any style that the last request names."""
    style = re.match(r"Style: .*\. (?=Rewrite)", messages[-1]["content"])
    return messages[0]["content"] + (f" {style[0]}" if style else "")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        assert self.path == "/v1/models"
        self._send(200, {"data": [{"id": name} for name in self.server.models]})

    def do_POST(self):
        assert self.path == "/v1/chat/completions"
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"headers": dict(self.headers)})
        trouble = self.server.troubles.pop(0) if self.server.troubles else None
        if trouble == "silence":
            return time.sleep(1)
        if isinstance(trouble, int):
            return self._send(trouble, {"error": {"message": self.headers["Authorization"]}})
        if refusal := self.server.refuses(body):
            return self._send(self.server.refusing, {"error": {"message": refusal}})
        source = quoted(body["messages"][-1]["content"])
        choice = self.server.answer(source, told(body["messages"]), body.get("seed", 0))
        if isinstance(choice, str):
            choice = {"message": {"content": choice}, "finish_reason": "stop"}
        return self._send(200, {"choices": [choice]} if trouble is None else trouble)

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After", "0")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def chatting(answer, refuses=lambda body: ""):
    """`answer` takes a text, the instruction and the seed. A trouble spoils one request."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.answer, server.refuses = answer, refuses
        server.models, server.requests, server.troubles = ["only"], [], []
        server.refusing = 400
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
