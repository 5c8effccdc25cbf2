"""As much of the Hugging Face Hub as pushing and loading need, in memory, on loopback."""

import base64
import hashlib
import json
import re
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

TOKEN = "mock-token"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, body, status=200, headers=None):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            if self.server.gives_sizes or name != "Content-Length":
                self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    def refuse(self, status, message, code=None):
        headers = {"X-Error-Message": message, **({"X-Error-Code": code} if code else {})}
        self.send({"error": message}, status, {} if self.server.is_mirror else headers)

    def do_POST(self):
        body, repos = self.rfile.read(int(self.headers["Content-Length"])), self.server.repos
        if self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self.refuse(401, "Invalid credentials in Authorization header")
        if self.path == "/api/validate-yaml":
            return self.send({})
        if self.path == "/api/repos/create":
            asked = json.loads(body)
            name = f"{asked['organization']}/{asked['name']}"
            address = {"url": f"{self.server.url}/{name}"}
            if name in repos:
                return self.send({"error": "You already created this model repo"} | address, 409)
            private = asked["visibility"] == "private"
            repos[name] = {"private": private, "files": {".gitattributes": b"*.bin filter=lfs"}}
            return self.send(address)
        name, action = re.match(r"/api/models/(.+?/.+?)/(\w+)", self.path).groups()
        if action == "preupload":
            usual = {"uploadMode": "regular", "shouldIgnore": False}
            return self.send({"files": [file | usual for file in json.loads(body)["files"]]})
        for line in map(json.loads, body.splitlines()):
            if line["key"] == "file":
                repos[name]["files"][line["value"]["path"]] = base64.b64decode(
                    line["value"]["content"]
                )
            elif line["key"] == "deletedFile":
                del repos[name]["files"][line["value"]["path"]]
        return self.send({"commitUrl": f"{self.server.url}/{name}/commit/1", "commitOid": "1"})

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path.startswith("/api/") and not self.server.lists_files:
            return self.send(b"", 404)
        path = unquote(urlsplit(self.path).path).removeprefix("/api/models")
        name, action, file = re.match(r"/([^/]*/?[^/]*)/?(\w*)/?[^/]*/?(.*)", path).groups()
        if name not in self.server.repos:
            return self.refuse(404, "Repository not found", "RepoNotFound")
        repo = self.server.repos[name]
        if action == "resolve" and repo.get("gated"):
            return self.refuse(403, "Access to this model is restricted.", "GatedRepo")
        if action == "resolve" and file not in repo["files"]:
            return self.refuse(404, "Entry not found", "EntryNotFound")
        if action == "resolve" and self.command == "GET" and file in self.server.failing:
            return self.refuse(502, "Bad gateway")
        hashes = {
            path: hashlib.sha1(content).hexdigest() for path, content in repo["files"].items()
        }
        commit = hashlib.sha1(repr(hashes).encode()).hexdigest()
        if action == "resolve":
            return self.send(
                repo["files"][file], 200, {"ETag": hashes[file], "X-Repo-Commit": commit}
            )
        if action == "tree":
            sizes = {path: len(content) for path, content in repo["files"].items()}
            return self.send(
                [{"type": "file", "path": p, "oid": hashes[p], "size": sizes[p]} for p in sizes]
            )
        siblings = [{"rfilename": path} for path in hashes]
        return self.send(
            {"id": name, "sha": commit, "private": repo["private"], "siblings": siblings}
        )

    do_HEAD = do_GET


@contextmanager
def mock_hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.repos, server.url = {}, f"http://127.0.0.1:{server.server_port}"
        server.is_mirror = False  # a mirror's errors lack the Hub's headers
        server.lists_files = server.gives_sizes = True
        server.asked, server.failing = [], set()  # the paths requested; files that never arrive
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
