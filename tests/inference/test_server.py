"""A server's troubles: those that pass, those of one text, and those that end a job."""

import pytest
from mock_chat import chatting

from penblend.errors import PenblendError, ServerFailure
from penblend.inference import endpoint
from penblend.inference.server import ServerBackend
from penblend.pretrained.prompts import PLAIN, biased
from penblend.text.faults import Kind

CHAT, OTHER = (PLAIN.chat(biased(text)) for text in ("Do.", "Forbidden."))
THINKING = {"finish_reason": "length", "message": {"content": "", "reasoning_content": "First I"}}
EMPTY = {"choices": [{"message": {"content": None}, "finish_reason": "stop"}]}


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(endpoint, "_RETRY_SECONDS", (0.01, 0.01))


def answers(backend, chats):
    return ["".join(text for text, _ in found) for found, _ in backend.complete(chats)]


@pytest.mark.parametrize(
    "troubles", [[429, 500], [{"error": {"message": "Overloaded"}}], [b"<html>Bad gateway</html>"]]
)
def test_a_passing_trouble_is_outlasted(troubles):
    with chatting(lambda *_: "Done.") as server:
        server.troubles = troubles
        assert answers(ServerBackend(server.url), [CHAT]) == ["Done."]


@pytest.mark.parametrize(
    ("troubles", "expected"),
    [
        ([429] * 3, "status 429"),
        ([401], "PENBLEND_API_KEY.$"),
        ([403] * 2, "PENBLEND_API_KEY"),
        ([307], "status 307"),
        ([400] * 2, "status 400.*Bearer KEY"),
        (["silence"] * 3, "timed out.*PENBLEND_TIMEOUT"),
        ([{"choices": []}] * 2, "are empty"),
        ([EMPTY] * 2, "are empty"),
        ([[1, 2]] * 3, "not in OpenAI's form"),
        ([{"choices": [1]}], "not in OpenAI's form"),
    ],
)
def test_a_lasting_trouble_is_named(troubles, expected, monkeypatch):
    monkeypatch.setenv("PENBLEND_API_KEY", "secret")
    monkeypatch.setenv("PENBLEND_TIMEOUT", "0.3" if "silence" in troubles else "60")
    with chatting(lambda *_: "Done.") as server, pytest.raises(ServerFailure, match=expected):
        server.troubles = list(troubles)
        ServerBackend(server.url).complete([CHAT])


def test_a_timeout_that_is_no_number_is_refused(monkeypatch):
    monkeypatch.setenv("PENBLEND_TIMEOUT", "long")
    with pytest.raises(PenblendError, match="PENBLEND_TIMEOUT must be"):
        ServerBackend("http://127.0.0.1:1/v1")


@pytest.mark.parametrize("status", [400, 403, 413])
@pytest.mark.parametrize("chats", [[OTHER], [CHAT] * 8 + [OTHER, CHAT]])
def test_a_refused_text_gets_the_servers_reason_and_changes_no_other_request(chats, status):
    def refuses(body):
        return "Forbidden" in str(body["messages"][-1]) and "Our system flagged it; see max_tokens"

    with chatting(lambda *_: "Done.", refuses) as server:
        server.refusing, backend = status, ServerBackend(server.url)
        for chat, (found, fault) in zip(chats, backend.complete(chats), strict=True):
            assert bool(found) == (chat is CHAT)
            assert found or (fault.kind == Kind.REJECTED and "flagged it" in fault.detail)
        backend.complete([CHAT])
    last = server.requests[-1]
    assert {"max_tokens", "reasoning_effort", "chat_template_kwargs"} <= last.keys()
    assert last["messages"][0]["role"] == "system"


def test_one_empty_reply_is_its_texts_fault_and_a_run_of_them_is_the_servers():
    with chatting(lambda text, *_: "Done." * (text == "Do.")) as server:
        backend = ServerBackend(server.url)
        assert answers(backend, [CHAT, OTHER]) == ["Done.", ""]
        server.answer = lambda *_: ""
        with pytest.raises(ServerFailure, match="are empty"):
            backend.complete([CHAT])


def test_a_reply_that_was_cut_short_is_no_answer():
    with chatting(lambda *_: {"message": {"content": "Cut"}, "finish_reason": "length"}) as server:
        assert answers(ServerBackend(server.url), [CHAT]) == [""]


@pytest.mark.parametrize("ending", ["/", "/chat/completions", "/chat/completions#only"])
def test_a_pasted_address_works(ending):
    with chatting(lambda *_: "Done.") as server:
        assert answers(ServerBackend(server.url + ending), [CHAT]) == ["Done."]


def test_a_server_with_several_models_needs_one_named():
    with chatting(lambda *_: "Done.") as server, pytest.raises(PenblendError, match="#MODEL.*a, b"):
        server.models = ["a", "b"]
        ServerBackend(server.url).complete([CHAT])


def test_thinking_is_asked_to_be_off_and_a_model_that_only_thinks_is_an_early_error():
    with chatting(lambda *_: THINKING) as server, pytest.raises(PenblendError, match="thinking"):
        ServerBackend(server.url).complete([CHAT] * 100)
    assert len(server.requests) == 2 * (4 + 1)  # with and without room, for the trial and a probe
    assert server.requests[0]["reasoning_effort"] == "none"
    assert server.requests[0]["chat_template_kwargs"] == {"enable_thinking": False}


@pytest.mark.parametrize(
    "cut", [THINKING, THINKING | {"message": {"content": "<think>Hm.</think>Do"}}]
)
def test_a_model_that_cannot_stop_thinking_is_given_room(cut):
    def answer(*_):
        return "<think>Hm.</think>Done." if server.requests[-1]["max_tokens"] > 1000 else cut

    with chatting(answer) as server:
        assert answers(ServerBackend(server.url, requests=1), [CHAT] * 3) == ["Done."] * 3
    assert len(server.requests) == 4


@pytest.mark.parametrize("status", [400, 403])
def test_only_the_fields_that_a_server_names_are_dropped_and_that_is_said(status, caplog):
    def refuses(body):
        if body["messages"][0]["role"] == "system":
            return "System role not supported"
        unknown = sorted({"max_tokens", "temperature", "logprobs"} & body.keys())
        return unknown and f"Unsupported parameter: '{unknown[0]}'"

    with chatting(lambda *_: "Done.", refuses) as server:
        server.refusing, backend = status, ServerBackend(server.url)
        assert [found for found, _ in backend.complete([CHAT] * 3, 2)] == [[("Done.", 0)]] * 3
        server.requests.clear()
        backend.complete([CHAT])
    (request,) = server.requests
    assert (request["max_completion_tokens"], request["reasoning_effort"]) == (
        CHAT.max_tokens,
        "none",
    )
    assert request["messages"][0]["content"].startswith(PLAIN.instruction)
    assert sorted(r.args[0] for r in caplog.records if r.name == "penblend") == [
        *("logprobs", "max_tokens", "system", "temperature")
    ]


def test_a_servers_candidates_are_scored_by_its_logprobs():
    def answer(text, instruction, seed):
        logprobs = {"content": [{"logprob": -2.0 + seed}, {"logprob": -0.5}]}
        return {"message": {"content": f"Reply {seed}."}, "logprobs": logprobs}

    with chatting(answer) as server:
        ((found, _),) = ServerBackend(server.url).complete([CHAT], 2)
    assert found == [("Reply 1.", -1.5), ("Reply 0.", -2.5)]
