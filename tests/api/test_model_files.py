import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scripted_chat import contents, scripted, use_word_models
from toy import praised, styles_in

import penblend
from penblend import PenblendError
from penblend.training.card import model_card

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"


@pytest.fixture
def folder(model_folder, tmp_path):
    return Path(shutil.copytree(model_folder, tmp_path / "modèle copié"))


@pytest.mark.parametrize("name", ["slots", "lstm", "pairs", "on-base"])
def test_a_format_1_model_opens_and_behaves_as_it_did(name, monkeypatch):
    monkeypatch.chdir(FORMAT_1)  # where on-base's config finds its base
    model = penblend.load(name)
    expected = json.loads((FORMAT_1 / f"{name}.json").read_text())
    vectors = model.encode(expected["sources"])
    np.testing.assert_allclose(vectors[:, -6:], expected["latents"], atol=1e-3)
    assert model.decode(vectors) == expected["decoded"]
    rewrite = partial(model.rewrite, expected["sources"], model.styles[1], plain=True)
    assert [result.text for result in rewrite()] == expected["rewritten"]
    if "written" in expected:
        assert model.generate(1, style="positive", seed=0, beam=2, raw=True) == expected["written"]
    if "mapped" in expected:
        assert [result.text for result in rewrite(mapping="slotwise")] == expected["mapped"]


@pytest.mark.parametrize("name", ["pairs", "on-base"])
def test_a_format_1_model_is_saved_again_in_todays_terms(name, monkeypatch, tmp_path):
    monkeypatch.chdir(FORMAT_1)
    (model := penblend.load(name)).save(tmp_path / name)
    config = json.loads((tmp_path / name / "config.json").read_text())
    assert (config["engine"], config["recipe"]) == ("latent", "tiny")
    assert ("adapter" in config["settings"]) == (name == "on-base")
    assert penblend.load(tmp_path / name).fingerprint == model.fingerprint


@pytest.mark.parametrize("name", ["fluent", "taught"])
def test_a_format_2_rewriter_opens_and_behaves_as_it_did(name, monkeypatch):
    monkeypatch.chdir(FORMAT_1.with_name("format-2"))  # where its config finds its base
    model = penblend.load(name)
    for case in json.loads(Path(f"{name}.json").read_text()):
        assert model.rewrite(case["source"], **case["options"])[0].text == case["rewritten"]


@pytest.mark.parametrize("name", ["fluent", "styled", "taught", "wording", "prompted"])
def test_a_format_2_language_model_loses_nothing_when_it_is_saved_again(
    name, monkeypatch, tmp_path
):
    monkeypatch.chdir(FORMAT_1.with_name("format-2"))
    penblend.load(name).save(tmp_path / name)
    for path in Path(name).glob("*.safetensors"):
        assert (tmp_path / path).read_bytes() == path.read_bytes()
    old, new = (
        json.loads((root / name / "config.json").read_text()) for root in (Path(), tmp_path)
    )
    assert {k: v for k, v in old["settings"].items() if v is not None}.items() <= new[
        "settings"
    ].items()
    assert penblend.load(tmp_path / name).fingerprint == penblend.load(name).fingerprint


def test_a_format_2_model_shows_its_chat_model_the_text_that_it_kept(monkeypatch):
    monkeypatch.chdir(FORMAT_1.with_name("format-2"))
    ((pair, *_),) = json.loads(Path("wording/pairs.json").read_text())["styles"]
    backend = scripted(model := penblend.load("wording"), lambda *_: "Our harbour seemed frozen!")
    assert model.rewrite("The harbour was frozen.")[0].text == "Our harbour seemed frozen!"
    assert contents(backend.chats[0])[-2] == pair[1]

    assert len(penblend.load("prompted").generate(2, seed=0, raw=True)) == 2
    lines = json.loads(Path("prompted/examples.json").read_text())["styles"][1]["examples"]
    backend = scripted(model := penblend.load("prompted"), lambda *_: "All was well.")
    assert model.generate(1, style="positive") == ["All was well."]
    assert set(lines) <= {message.content for message in backend.chats[0].messages}


def test_a_format_2_writer_opens_and_behaves_as_it_did(monkeypatch):
    monkeypatch.chdir(FORMAT_1.with_name("format-2"))
    model, expected = penblend.load("styled"), json.loads(Path("styled.json").read_text())
    assert model.fingerprint == expected["fingerprint"]
    for style, texts in expected["written"].items():
        assert model.generate(2, style=style, seed=0, temperature=0, raw=True) == texts


@pytest.mark.parametrize("name", ["bottleneck", "copying"])
def test_a_format_2_autoencoder_opens_and_behaves_as_it_did(name, monkeypatch):
    monkeypatch.chdir(FORMAT_1.with_name("format-2"))
    model, expected = penblend.load(name), json.loads(Path(f"{name}.json").read_text())
    vectors = model.encode(expected["sources"])
    np.testing.assert_allclose(vectors[:, -6:], expected["latents"], atol=1e-3)
    assert model.decode(vectors) == expected["decoded"]


def test_a_moved_read_only_model_loads(model, folder):
    for path in [*folder.iterdir(), folder]:
        path.chmod(0o555)
    assert penblend.load(folder).generate(5, seed=0) == model.generate(5, seed=0)


def test_saving_again_gives_the_same_files(model, model_folder, tmp_path):
    model.save(tmp_path / "a" / "b")
    for path in model_folder.iterdir():
        assert (tmp_path / "a" / "b" / path.name).read_bytes() == path.read_bytes()


def test_saving_replaces_only_a_model_and_only_when_told(model, folder, tmp_path):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(PenblendError, match="already exists"):
        model.save(folder)
    model.save(folder, overwrite=True)
    assert (folder / "notes.txt").read_text() == "mine"
    with pytest.raises(PenblendError, match="not a penblend model"):
        model.save(tmp_path, overwrite=True)


@pytest.mark.parametrize(
    ("name", "damage", "cause"),
    [
        ("model.safetensors", lambda data: data[:-9], "checksum"),
        (
            "model.safetensors",
            lambda _: (FORMAT_1 / "slots/model.safetensors").read_bytes(),
            "another model",
        ),
        ("model.safetensors", lambda _: b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        ("tokenizer.json", lambda data: data.replace(b"soup", b"stew"), "checksum"),
        ("config.json", lambda data: data[:50], "damaged"),
        ("config.json", lambda data: data.replace(b'"settings"', b'"other"'), "damaged"),
        ("config.json", lambda data: data.replace(b'version": 3', b'version": 4'), "Upgrade"),
        (
            "config.json",
            lambda data: data.replace(b'"hidden": 48', b'"hidden": 9999999999'),
            "hidden",
        ),
        ("config.json", lambda data: data.replace(b'"hidden": 48', b'"hidden": 4096'), "sizes"),
        ("config.json", lambda data: data.replace(b'"latent",', b'"os.system",'), "engine"),
        ("config.json", lambda data: data.replace(b'"slots"', b'"os.system"'), "network"),
    ],
)
def test_a_damaged_file_is_named(folder, name, damage, cause):
    (folder / name).write_bytes(damage((folder / name).read_bytes()))
    with pytest.raises(PenblendError, match=cause) as caught:
        penblend.load(folder)
    assert name in str(caught.value)


def test_missing_files_are_named(folder):
    (folder / "tokenizer.json").unlink()
    with pytest.raises(PenblendError, match="tokenizer.json is missing"):
        penblend.load(folder)
    with pytest.raises(PenblendError, match="no such folder"):
        penblend.load(folder / "nothing")


def test_a_styles_name_stays_text_in_the_card(model):
    config = model._engine.config.model_copy(update={"styles": ("<script>", "a|[b](c)")})
    assert not any(
        markup in model_card(config, "", True, True) for markup in ("<script>", "a|", "[b]")
    )


def test_loading_and_rewriting_leave_the_slow_imports_alone(model_folder):
    script = (
        "import sys, penblend; penblend.load(sys.argv[1]).rewrite('It was awful.', 'positive');"
        "print({'torch._dynamo', 'accelerate', 'transformers', 'huggingface_hub'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script, model_folder]).strip() == b"set()"


@pytest.mark.parametrize("name", ["prompted", "pairs", "labels"])
def test_a_format_3_model_opens_whole_and_shows_its_chat_model_its_examples(
    name, monkeypatch, tmp_path
):
    monkeypatch.chdir(FORMAT_1.with_name("format-3"))  # where its config finds its base
    use_word_models(monkeypatch, lambda old, new: styles_in(old) != styles_in(new))
    (model := penblend.load(name)).save(tmp_path / name)
    for path in Path(name).glob("*.safetensors"):
        assert (tmp_path / path).read_bytes() == path.read_bytes()
    backend = scripted(model, lambda text, _: praised(text))
    source = "Such dreadful zeppelins flew by quickly."
    assert model.rewrite(source, model.styles[1])[0].text == praised(source)
    kept = Path(name, "examples.json").read_text()
    shown = contents(backend.chats[0])[2::2]
    assert shown and all(text in kept for text in shown)


def test_a_model_with_a_glossary_opens_with_its_terms(monkeypatch):
    use_word_models(monkeypatch)
    model = penblend.load(FORMAT_1.with_name("format-3-glossary"))
    scripted(model, lambda text, _: "The customer is here.")
    assert model.rewrite("A member has come.")[0].text == "The member is here."
