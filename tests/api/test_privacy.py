"""Where a user's text and keys may go."""

import json
import shutil
from pathlib import Path

import pytest
from mock_chat import chatting

import penblend
from penblend.inference.downloads import pinned
from penblend.inference.endpoint import Endpoint, key_variable
from penblend.inference.loading import digest, open_base

FORMAT_2 = Path(__file__).parents[1] / "fixtures" / "format-2"


@pytest.fixture(autouse=True)
def beside_the_base(monkeypatch):
    monkeypatch.chdir(FORMAT_2)


@pytest.mark.parametrize(("name", "field"), [("prompted", "rewriter"), ("wording", "teacher")])
def test_a_saved_model_cannot_name_a_server(name, field, cli, tmp_path):
    folder = shutil.copytree(name, tmp_path / name)
    config = json.loads((folder / "config.json").read_text())
    with chatting(lambda *_: "The soup was lovely.") as server:
        (folder / "config.json").write_text(json.dumps(config | {field: f"{server.url}#only"}))
        outcome = cli("rewrite", folder, "--to", config["styles"][-1], "The soup was awful.")
    assert outcome.status == 1 and not server.requests


@pytest.mark.parametrize(
    ("url", "variable"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("http://api.openai.com/v1", "PENBLEND_API_KEY"),
        ("https://api.openai.com.example.org/v1", "PENBLEND_API_KEY"),
        ("https://api.openai.com@example.org/v1", "PENBLEND_API_KEY"),
    ],
)
def test_openais_key_is_only_for_its_own_https_address(url, variable):
    assert key_variable(url) == variable


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_local_server_gets_none_of_openais_secrets_and_takes_no_proxy(host, monkeypatch):
    for name in "OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID":
        monkeypatch.setenv(name, "secret")
    with chatting(lambda *_: "Hello.") as server, chatting(lambda *_: "Hello.") as proxy:
        for name in "http_proxy", "all_proxy":
            monkeypatch.setenv(name, proxy.url.removesuffix("/v1"))
        monkeypatch.setenv("no_proxy", "")
        body = {"messages": [{"role": "user", "content": "Hi."}], "seed": 0}
        Endpoint(server.url.replace("127.0.0.1", host)).items("chat/completions", "choices", body)
    assert len(server.requests) == 1 and "secret" not in str(server.requests)
    assert not proxy.requests


def test_a_downloaded_base_is_opened_without_telling_the_hub(hub, tiny_base, monkeypatch):
    files = {path.name: path.read_bytes() for path in Path(tiny_base("llama")).iterdir()}
    hub.repos["someone/base"] = {"private": False, "files": files}
    first, _ = open_base(base := pinned("someone/base"))
    asked = []
    monkeypatch.setattr(hub.RequestHandlerClass, "parse_request", lambda own: asked.append(own))
    assert digest(open_base(base)[0]) == digest(first) and not asked


@pytest.mark.parametrize("old", ["prompted", "wording", "../format-1/pairs"])
def test_saving_over_a_model_leaves_none_of_its_files(old, tmp_path):
    folder, model = shutil.copytree(old, tmp_path / "old"), penblend.load("copying")
    model.save(folder, overwrite=True)
    left = {path.name for path in folder.rglob("*") if path.is_file()}
    assert left == {path.name for path in Path("copying").iterdir()}
    assert not list(folder.glob("mappings/*/*"))


def test_saving_over_a_model_keeps_private_examples_private(tmp_path):
    folder = shutil.copytree("prompted", tmp_path / "old")
    (folder / "examples.json").chmod(0o600)
    penblend.load(folder).save(folder, overwrite=True)
    assert (folder / "examples.json").stat().st_mode & 0o777 == 0o600


def test_text_goes_to_a_server_only_on_a_command_that_names_it(model_folder, cli, monkeypatch):
    monkeypatch.setenv("PENBLEND_API_KEY", "secret")
    command = "generate", "prompted", "-n", 1, "--raw"
    with chatting(lambda *_: "Please go home.") as server:
        assert cli(*command, "--server", f"{server.url}#a:b").lines == ["Please go home."]
        sent = {(r["model"], r["headers"]["Authorization"]) for r in server.requests}
        assert sent == {("a:b", "Bearer secret")}
        server.requests.clear()
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        assert cli(*command).status == 0 and not server.requests
        assert "no chat model" in cli("rewrite", model_folder, "--server", server.url, "Go.").err
