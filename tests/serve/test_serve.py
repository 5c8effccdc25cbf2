import asyncio
import json
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from fastapi.testclient import TestClient
from mock_chat import chatting
from servers import serving
from toy import styles_in

import penblend
from penblend.errors import ServerFailure
from penblend.rewriting.pipeline import Rewriting
from penblend.serve.app import build_app
from penblend.serve.served import Served
from penblend.serve.worker import Busy, Worker, chat_cost
from penblend.text.limits import MAX_REQUEST_BYTES, MAX_WAITING


@pytest.fixture(scope="module")
def server(model_folder):
    with serving(model_folder) as running:
        yield running


def test_the_schema_has_the_promised_routes_and_no_others(server):
    assert server.url.startswith("http://127.0.0.1:")
    paths = server.call("/openapi.json")[1]["paths"]
    assert {path: list(methods) for path, methods in paths.items()} == {
        "/health": ["get"],
        "/styles": ["get"],
        "/v1/models": ["get"],
        "/v1/models/{name}": ["get"],
        "/v1/chat/completions": ["post"],
        **{f"/{name}": ["post"] for name in ("generate", "rewrite", "encode", "decode")},
    }
    assert server.call("/health")[1]["status"] == "ok"
    assert server.call("/styles") == (200, {"styles": ["negative", "positive"], "paired": False})


def test_answers_are_the_models(server, model, unseen_negatives):
    samples = server.call("/generate", {"n": 3, "style": "positive", "seed": 4})[1]["samples"]
    assert samples == [
        {"text": t, "style": "positive"} for t in model.generate(3, style="positive", seed=4)
    ]
    vectors = server.call("/encode", {"texts": unseen_negatives})[1]
    assert server.call("/decode", vectors) == (200, {"texts": unseen_negatives})
    (result,) = server.call("/rewrite", {"texts": ["The soup was awful today."], "to": "positive"})[
        1
    ]["results"]
    assert styles_in(result["text"]) == {"positive"}
    assert {"kind": "removed", "text": "awful"} in result["edits"]


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("/rewrite", {"texts": ["a"], "to": "happy"}, 422, "styles are: negative, positive"),
        ("/rewrite", {"texts": "a", "to": "positive"}, 422, "texts: Input should be a valid list"),
        ("/rewrite", {"texts": ["a"], "style": "positive"}, 422, "style: Extra inputs"),
        ("/rewrite", {"texts": ["a"] * 257, "to": "positive"}, 422, "at most 256"),
        ("/rewrite", {"texts": ["a" * 50_001], "to": "positive"}, 422, "50,000 characters"),
        ("/rewrite", {"texts": ["\ud800"], "to": "positive"}, 422, "nicode"),
        ("/rewrite", b'{"texts": [', 422, "not JSON"),
        ("/rewrite", b"[]", 422, "JSON object"),
        ("/rewrite", b"\xff\xfe\x00", 400, "parsing"),
        ("/generate", b'{"temperature": NaN}', 422, "finite"),
        ("/generate", {"n": 10**6}, 422, "256"),
        ("/generate", {"seed": 10**400}, 422, "seed"),
        ("/generate", {"blend": {"positive": 0}}, 422, "weights are 0"),
        ("/decode", {"vectors": [[1.0], [1.0, 2.0]]}, 422, "Expected rows"),
        ("/encode", {"texts": ["soup " * 200]}, 422, "tokens"),
        ("/encode", b" " * (MAX_REQUEST_BYTES + 1), 413, "bytes"),
        ("/nowhere", None, 404, "Not Found"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_is_told_the_cause(server, route, body, status, cause):
    found, answer = server.call(route, body)
    assert found == status and cause in answer["error"]


def test_it_answers_only_to_its_own_name(server):
    assert server.call("/styles", headers={"Host": "rebound.example"})[0] == 400


def test_many_clients_get_the_answers_of_one_and_a_bad_one_fails_alone(server, unseen_negatives):
    bodies = [{"texts": [text], "to": "positive"} for text in [*unseen_negatives, "\ud800"]] * 2
    alone = [server.call("/rewrite", body) for body in bodies]
    with ThreadPoolExecutor(32) as clients:
        assert list(clients.map(lambda body: server.call("/rewrite", body), bodies)) == alone
    assert [status for status, _ in alone].count(200) == len(bodies) - 2


def test_no_text_is_logged(model_folder):
    with serving(model_folder) as server:
        for to in "positive", "secret":
            server.call("/rewrite?secret", {"texts": ["A secret."], "to": to})
        server.process.terminate()
        assert "secret" not in "".join(server.process.communicate(timeout=30))


def test_waiting_jobs_share_a_call_and_the_queue_is_bounded():
    calls, release = [], threading.Event()

    def double(items):
        release.wait()
        calls.append(len(items))
        return [2 * item for item in items]

    async def crowd():
        worker = Worker()
        jobs = [asyncio.create_task(worker.each("k", double, [n])) for n in range(MAX_WAITING + 1)]
        await asyncio.sleep(0)
        release.set()
        return await asyncio.gather(*jobs, return_exceptions=True)

    *answers, last = asyncio.run(crowd())
    assert answers == [[2 * n] for n in range(MAX_WAITING)] and isinstance(last, Busy)
    assert calls == [32] * (MAX_WAITING // 32)


def test_a_failing_chat_server_is_a_bad_gateway(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1] / "fixtures" / "format-2")
    with chatting(lambda *_: "Hello.") as chat:
        model = penblend.load("prompted", server=f"{chat.url}#only")
        client, chat.troubles = TestClient(build_app(Served(model), ["*"])), [503] * 100
        rewriting = {"texts": ["The soup was awful."], "to": model.styles[-1]}
        for route, body in ("/rewrite", rewriting), ("/generate", {"n": 1}):
            answer = client.post(route, json=body)
            assert answer.status_code == 502 and "503" in answer.json()["error"]


def test_jobs_that_share_a_failing_server_do_not_each_wait_for_it_again():
    calls = []

    def fail(items):
        calls.append(items)
        raise ServerFailure("It is down.")

    async def crowd():
        worker = Worker()
        jobs = (worker.each("k", fail, [n]) for n in range(3))
        return await asyncio.gather(*jobs, return_exceptions=True)

    assert list(map(type, asyncio.run(crowd()))) == [ServerFailure] * 3 and calls == [[0, 1, 2]]


def test_a_short_job_passes_a_long_one_and_a_cancelled_one_gets_no_more_turns():
    turns = []

    def note(items):
        turns.append(items[0])
        time.sleep(0.01)
        return items

    async def crowd():
        worker = Worker()
        kept, left = (asyncio.create_task(worker.each("k", note, [n] * 120)) for n in "ab")
        await asyncio.sleep(0)
        await worker.each("k", note, ["short"])
        left.cancel()
        return await kept

    assert asyncio.run(crowd()) == ["a"] * 120
    assert turns.index("short") == 2 and turns.count("b") == 1


def test_a_chat_models_turns_are_bounded_by_their_characters():
    turns = []

    def note(texts):
        turns.append(sum(map(len, texts)))
        return texts

    async def crowd(jobs):
        worker = Worker(chat_cost)
        return await asyncio.gather(*(worker.each("k", note, texts) for texts in jobs))

    jobs = [["a" * 900] * 2, ["b" * 100] * 4, *[["c" * 200]] * 5]
    assert asyncio.run(crowd(jobs)) == jobs
    assert turns == [900, 300, 800, 300, 900]


def test_the_work_of_a_client_that_has_left_is_dropped(model, monkeypatch):
    done, outcomes = [], Rewriting.outcomes
    monkeypatch.setattr(
        Rewriting, "outcomes", lambda *a, **k: done.extend(a[1]) or outcomes(*a, **k)
    )
    texts = [f"The soup was awful at table {n}." for n in range(256)]
    messages = [
        {"type": "http.request", "body": json.dumps({"texts": texts, "to": "positive"}).encode()}
    ]

    async def receive():
        while not messages and not done:
            await asyncio.sleep(0.001)
        return messages.pop() if messages else {"type": "http.disconnect"}

    async def leave():
        headers = [(b"content-type", b"application/json")]
        scope = {"type": "http", "method": "POST", "path": "/rewrite", "query_string": b""}
        await build_app(Served(model), ["*"])(
            scope | {"headers": headers}, receive, asyncio.Queue().put
        )
        await asyncio.sleep(0.5)

    asyncio.run(leave())
    assert 0 < len(done) < 50


def test_a_taken_port_is_named(server, cli, model_folder):
    outcome = cli("serve", model_folder, "--port", server.url.rpartition(":")[2])
    assert outcome.status == 1 and "another --port" in outcome.err


def test_it_listens_on_ipv6_loopback(model_folder):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("There is no IPv6 loopback")
    with serving(model_folder, "--host=::1") as server:
        assert server.url.startswith("http://[::1]:") and server.call("/health")[0] == 200
        assert server.call("/health", headers={"Host": "elsewhere.example"})[0] == 400
