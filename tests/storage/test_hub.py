import json
import shutil
from pathlib import Path

import pytest
from toy import FLUENT, complaints, praised

import penblend
from penblend.corpus.reading import read_corpus
from penblend.storage.hub import is_hub_id


def test_a_pushed_model_loads_by_its_id(hub, cli, model_folder, model, tmp_path, reviews_csv):
    folder = shutil.copytree(model_folder, tmp_path / "m")
    (folder / "notes.txt").write_text("not for the hub")
    penblend.fit_mapping(model, reviews_csv, kind="mean-offset").save(folder / "mappings/flip")
    assert cli("push", folder, "someone/reviews").status == 0
    repo = hub.repos["someone/reviews"]
    assert repo["private"] and "notes.txt" not in repo["files"]
    assert b"library_name: penblend" in repo["files"]["README.md"]
    assert penblend.load("someone/reviews").fingerprint == model.fingerprint
    assert "Mapping: flip" in cli("inspect", "someone/reviews").out

    assert cli("push", model_folder, "someone/reviews").status == 0
    assert "Mapping" not in cli("inspect", "someone/reviews").out


def test_a_fluent_model_is_pushed_and_finds_its_base_on_the_hub(hub, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[1] / "fixtures" / "format-2")
    assert "others do not have" in cli("push", "fluent", "someone/kind").err
    files = {path.name: path.read_bytes() for path in Path("base").iterdir()}
    hub.repos["someone/base"] = {"private": False, "files": files}
    pairs = [(text, praised(text)) for text in complaints(300)]
    options = {
        "recipe": "fluent",
        "steps": 200,
        "settings": FLUENT | {"teacher_candidates": 0},
        "output": tmp_path / "m",
    }
    penblend.train(pairs, base="someone/base", **options)
    assert cli("push", tmp_path / "m", "someone/kind").status == 0
    assert b'base_model: "someone/base"' in hub.repos["someone/kind"]["files"]["README.md"]
    assert cli("rewrite", "someone/kind", pairs[0][0]).lines == [pairs[0][1]]


def test_mistakes(hub, cli, model_folder, monkeypatch):
    hub.repos["someone/open"] = {"private": False, "files": {"config.json": b"{}"}}
    assert "Add --public" in cli("push", model_folder, "someone/open").err
    assert "not a penblend model" in cli("generate", "someone/open").err
    assert "no folder someone/none" in cli("generate", "someone/none").err
    assert "OWNER/NAME" in cli("push", model_folder, "reviews").err
    monkeypatch.setenv("HF_TOKEN", "stale")
    refusal = cli("push", model_folder, "someone/reviews").err
    assert "hf auth login" in refusal and "Invalid credentials" in refusal


def test_a_gated_model_or_base_says_so(hub, cli, reviews_csv, tmp_path):
    hub.repos["someone/gated"] = {"private": False, "gated": True, "files": {"config.json": b""}}
    assert "gated repo" in cli("generate", "someone/gated").err
    refusal = cli("train", reviews_csv, "-o", tmp_path / "m", "--base=someone/gated").err
    assert "gated repo" in refusal


@pytest.mark.parametrize("files", [{"config.json": b"{}"}, {"README.md": b"My notes"}], ids=str)
def test_a_push_leaves_an_unrelated_repository_alone(hub, cli, model_folder, files):
    hub.repos["someone/other"] = {"private": True, "files": dict(files)}
    assert "other than a penblend" in cli("push", model_folder, "someone/other", "--public").err
    assert hub.repos["someone/other"] == {"private": True, "files": files}


def test_a_path_under_a_real_folder_is_never_a_hub_id(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("runs").mkdir()
    names = ["runs/typo", "model", "a/b/c", "../a", "someone/model"]
    assert [name for name in names if is_hub_id(Path(name))] == ["someone/model"]


@pytest.fixture
def holding_text(hub, tmp_path):
    """Gives a saved model that holds its examples, and whose base is on the hub."""
    fixtures = Path(__file__).parents[1] / "fixtures" / "format-2"
    folder = shutil.copytree(fixtures / "prompted", tmp_path / "holding")
    config = json.loads((folder / "config.json").read_text())
    config["base"] |= {"name": "someone/base", "revision": "0" * 40}
    (folder / "config.json").write_text(json.dumps(config))
    return folder


def test_a_private_repository_stays_private_and_loses_stale_text(
    hub, cli, holding_text, model_folder
):
    assert cli("push", holding_text, "someone/tone", "--with-text").status == 0
    repo = hub.repos["someone/tone"]
    repo["files"]["LICENSE"] = b"Mine"
    assert "is private" in cli("push", model_folder, "someone/tone", "--public").err
    assert repo["private"] and "examples.json" in repo["files"]
    assert cli("push", model_folder, "someone/tone").status == 0
    assert "examples.json" not in repo["files"] and "LICENSE" in repo["files"]


@pytest.mark.parametrize("flags", [[], ["--public"]], ids=["private", "public"])
def test_any_upload_of_text_takes_a_flag_and_the_card_says_so(hub, cli, holding_text, flags):
    refusal = cli("push", holding_text, "someone/tone", *flags)
    assert refusal.status == 1 and "--with-text" in refusal.err
    assert not hub.repos
    assert cli("push", holding_text, "someone/tone", *flags, "--with-text").status == 0
    assert b"its training text, word for word" in hub.repos["someone/tone"]["files"]["README.md"]


def test_no_file_that_is_pushed_without_the_flag_holds_a_sentence(
    hub, cli, model_folder, reviews_csv
):
    assert cli("push", model_folder, "someone/reviews").status == 0
    files = hub.repos["someone/reviews"]["files"]
    assert files["metrics.jsonl"] and files["README.md"] and files["config.json"]
    sentences = read_corpus(reviews_csv).sample()
    assert not [name for name in files if any(s.encode() in files[name] for s in sentences)]
