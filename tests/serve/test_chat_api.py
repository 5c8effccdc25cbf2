"""The OpenAI-compatible routes, as OpenAI's own client sees them."""

import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import openai
import pytest
import uvicorn
from fastapi.testclient import TestClient
from mock_chat import chatting
from scripted_chat import ScriptedBackend, scripted, use_opinions, use_word_models
from servers import serving_here

import penblend
from penblend.api.model import Placement
from penblend.checks.models import CheckingModels
from penblend.checks.verifier import Opinion
from penblend.pretrained.prompts import PROOFREADING
from penblend.serve.served import Served
from penblend.text.faults import Kind

SOUP, VIEW = (f"The {thing} was awful today." for thing in ("soup", "view"))
TABLES = [
    f"The soup was awful at table {n}, where we sat and waited for most of the evening."
    for n in range(8)
]


def kinder(text, *_):
    return text.replace("awful", "poor")


def opinion(case, allowed):
    """Doubt any rewrite that is about the view."""
    return Opinion(0.3 if "view" in case.source else 1, Kind.CHANGED, case.source != case.rewrite)


@contextmanager
def client_of(served):
    with serving_here(served) as server:
        direct = openai.DefaultHttpxClient(trust_env=False)
        options = {"api_key": "any", "max_retries": 0, "http_client": direct}
        with openai.OpenAI(base_url=f"{server.url}/v1", **options) as client:
            yield client


@pytest.fixture(scope="module")
def bare():
    with pytest.MonkeyPatch.context() as patch, chatting(kinder) as chat:
        use_word_models(patch)
        use_opinions(patch, opinion)
        patch.setattr("penblend.inference.endpoint._RETRY_SECONDS", ())
        with client_of(Served.with_no_model(None, Placement("cpu", chat.url))) as client:
            yield client, chat


@pytest.fixture
def client(bare):
    return bare[0]


@pytest.fixture
def chat(bare):
    chat = bare[1]
    chat.answer, chat.requests, chat.troubles = kinder, [], []
    return chat


def ask(client, text, model="gentle words", **options):
    messages = [{"role": "user", "content": text}]
    return client.chat.completions.create(model=model, messages=messages, **options)


def text_of(completion):
    return completion.choices[0].message.content


def test_the_models_name_is_the_description_and_the_last_user_message_is_the_text(client, chat):
    parts = [{"type": "text", "text": text} for text in (SOUP, TABLES[0])]
    messages = [
        {"role": "system", "content": "You are a helpful assistant."},
        {"role": "user", "content": VIEW},
        {"role": "assistant", "content": None},
        {"role": "user", "content": parts},
    ]
    style = "a café's tone, 100% calm/kind"
    completion = client.chat.completions.create(
        model=style, messages=messages, temperature=2, max_tokens=1, user="me"
    )
    openai.types.chat.ChatCompletion.model_validate(completion.to_dict())
    assert text_of(completion) == kinder(f"{SOUP}\n{TABLES[0]}") and completion.model == style
    assert completion.penblend == {"status": "rewritten", "reason": "", "review": []}
    assert [style in sent["messages"][-1]["content"] for sent in chat.requests] == [True, True]
    assert client.models.retrieve(style).id == style
    assert "polite business English" in [model.id for model in client.models.list()]


@pytest.mark.parametrize(
    ("text", "status", "reason", "to_read"),
    [
        (f"  {SOUP}\r\n\r\n- {VIEW}\r\n", "review", Kind.CHANGED, [VIEW]),
        (f"{SOUP}\nAll was well.", "review", Kind.NO_CHANGE, ["All was well."]),
        ("All was well.", "unchanged", Kind.NO_CHANGE, ["All was well."]),
        ('"All was well."', "unchanged", Kind.NOTHING_TO_CHANGE, []),
        ("", "unchanged", Kind.NO_WORDS, []),
    ],
)
def test_a_doubt_is_in_the_extra_field_and_never_in_the_text(client, text, status, reason, to_read):
    review = [{"source": old, "text": kinder(old), "reason": reason.value} for old in to_read]
    findings = {"status": status, "reason": reason.value, "review": review}
    completion = ask(client, text)
    assert (text_of(completion), completion.penblend) == (kinder(text), findings)
    *chunks, last = ask(client, text, stream=True)
    assert "".join(chunk.choices[0].delta.content for chunk in chunks) == kinder(text)
    assert (last.choices[0].finish_reason, last.penblend) == ("stop", findings)


def test_a_hard_wrapped_mail_is_rewritten_by_its_sentences_and_keeps_its_lines(client, chat):
    text = "\n\n".join([textwrap.fill(" ".join(TABLES[:4]), 72), textwrap.fill(TABLES[4], 72)])
    assert text_of(ask(client, text)) == kinder(text)
    assert all(sent["messages"][-1]["content"].endswith('evening."') for sent in chat.requests)


def test_a_stream_gives_its_start_before_the_end_is_rewritten(client, chat):
    released, text = threading.Event(), "\n\n".join(TABLES)
    chat.answer = lambda source, *_: (source != TABLES[-1] or released.wait(30)) and kinder(source)
    messages = [{"role": "user", "content": text}]
    with client.chat.completions.stream(model="gentle words", messages=messages) as stream:
        first = next(stream).chunk
        released.set()
        assert text_of(stream.get_final_completion()) == kinder(text)
    assert kinder(TABLES[0]) in first.choices[0].delta.content
    assert "table 7" not in first.choices[0].delta.content


def test_a_failing_server_is_an_error_at_the_start_and_part_way(client, chat):
    for stream in False, True:
        chat.troubles = [503] * 100
        with pytest.raises(openai.InternalServerError, match="status 503") as failure:
            ask(client, SOUP, stream=stream)
        assert failure.value.status_code == 502
    chat.troubles = [None] * 3 + [503] * 100
    chunks = ask(client, "\n".join(TABLES), stream=True)
    assert next(chunks).choices[0].delta.content.startswith(kinder(TABLES[0]))
    with pytest.raises(openai.APIError, match="status 503"):
        list(chunks)


def test_requests_at_once_each_get_their_own_style(client, chat):
    chat.answer = lambda text, told, _: text.replace("awful", "grim" if "dark" in told else "poor")
    with ThreadPoolExecutor(8) as clients:
        completions = clients.map(lambda style: ask(client, SOUP, style), ["dark", "mild"] * 4)
        assert [text_of(found).split()[3] for found in completions] == ["grim", "poor"] * 4


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"model": " "}, "Describe the style"),
        ({"model": "a" * 501}, "1 to 500 characters"),
        ({"messages": [{"role": "system", "content": SOUP}]}, "last user message"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "Only text"),
        ({"messages": [{"role": "user", "content": "a" * 50_001}]}, "50,000 characters"),
        ({"messages": SOUP}, "messages: Input should be a valid list"),
        ({"n": 2}, "n: Input should be 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_request_is_told_the_cause_in_openais_form(client, fields, cause):
    with pytest.raises(openai.BadRequestError) as refusal:
        ask(client, SOUP, extra_body=fields)
    assert cause in refusal.value.body["message"]


def test_proofread_is_a_name_unless_a_style_has_it(client, chat, monkeypatch):
    monkeypatch.setattr(CheckingModels, "corrected", lambda models, protected, source, reply: reply)
    assert client.models.list().data[-1].id == "proofread"
    assert ask(client, "All was well.", "proofread").penblend["reason"] == Kind.CORRECT.value
    for style, names in ("kind", ["kind", "proofread"]), ("Proofread", ["Proofread"]):
        backend = scripted(model := penblend.train([], describe={style: "kind"}), kinder)
        with client_of(Served(model)) as other:
            assert [listed.id for listed in other.models.list()] == names
            assert text_of(ask(other, SOUP, "proofread")) == kinder(SOUP)
        is_proofread = backend.chats[0].messages[0].content.startswith(PROOFREADING.instruction)
        assert is_proofread == (style == "kind")


def test_a_models_styles_are_the_only_names(model):
    with client_of(Served(model)) as client:
        assert [listed.id for listed in client.models.list()] == model.styles
        assert text_of(ask(client, SOUP, "positive")) == model.rewrite(SOUP, "positive")[0].text
        with pytest.raises(openai.NotFoundError, match="styles are: negative, positive"):
            ask(client, SOUP, "gpt-4o")


def test_the_command_needs_no_model_and_all_descriptions_share_what_it_loads(cli, monkeypatch):
    apps, backends, checkers = [], [], set()

    def backend(*_):
        backends.append(ScriptedBackend(kinder))
        return backends[-1]

    def verify(models, cases, allowed):
        checkers.add(models)
        return [opinion(case, allowed) for case in cases]

    use_word_models(monkeypatch)
    monkeypatch.setattr(CheckingModels, "verify", verify)
    monkeypatch.setattr("penblend.pretrained.engine.LocalBackend", backend)
    monkeypatch.setattr(uvicorn.Server, "run", lambda server, _: apps.append(server.config.app))
    assert cli("serve", "--port=0").status == 0
    client = TestClient(apps[0], base_url="http://127.0.0.1")
    for style in "gentle words", "a pirate's voice":
        (result,) = client.post("/rewrite", json={"texts": [SOUP], "to": style}).json()["results"]
        assert (
            result["text"] == kinder(SOUP) and style in backends[0].chats[-1].messages[-1].content
        )
    assert len(backends) == len(checkers) == 1
    assert "needs a model" in client.post("/generate", json={}).json()["error"]
    assert "no --teacher" in cli("serve", "folder", "--teacher=other").err
