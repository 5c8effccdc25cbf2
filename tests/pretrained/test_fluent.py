"""The recipe `fluent`, on tiny bases of real architectures and on one downloaded base."""

import json
import re
import shutil
import subprocess
import sys
import time
from itertools import product
from types import SimpleNamespace

import pytest
import safetensors.torch
from servers import serving
from toy import ADJECTIVES, FLUENT, FLUENT_FLAGS, THINGS, complaints, praised, styles_in, write_csv

import penblend
from penblend import PenblendError, PenblendWarning
from penblend.pretrained.paired.proposer import _attribute_values

KNOWN, UNSEEN = complaints(540)[:500], complaints(540)[500:]
PAIRS = [(text, praised(text)) for text in KNOWN]
ALONE = {"teacher_candidates": 0}  # the student, with no chat model
FLAGS = ["--recipe=fluent", "--set=teacher_candidates=0", *FLUENT_FLAGS]


@pytest.fixture(scope="module")
def bart(tiny_base):
    return tiny_base("bart", copies=True)


def train(data, base, steps=300, settings=FLUENT, **options):
    options |= {"recipe": "fluent", "base": base, "steps": steps, "settings": settings | ALONE}
    return penblend.train(data, **options)


@pytest.fixture(scope="module")
def folder(bart, tmp_path_factory):
    train(PAIRS, bart, output=(folder := tmp_path_factory.mktemp("fluent") / "m"))
    return folder


@pytest.fixture(scope="module")
def fluent(folder):
    return penblend.load(folder)


def share_right(results, wanted):
    return sum(r.text == text for r, text in zip(results, wanted, strict=True)) / len(results)


@pytest.mark.parametrize("kind", ["bart", "t5", "llama"])
def test_it_learns_both_directions_on_each_kind_of_base(kind, fluent, tiny_base):
    model, settings = fluent, FLUENT | {"backward": 0.5}
    if kind != "bart":
        model = train(PAIRS, tiny_base(kind, copies=True), settings=settings)
    kinder = list(map(praised, UNSEEN))
    assert share_right(model.rewrite(UNSEEN), kinder) >= 0.9
    assert share_right(model.rewrite(UNSEEN, plain=True), kinder) >= 0.9
    assert share_right(model.rewrite(kinder, "source"), UNSEEN) >= 0.8
    assert model.rewrite(UNSEEN[:6]) == [model.rewrite(text)[0] for text in UNSEEN[:6]]


def test_a_downloaded_base_learns_a_change_and_keeps_words_that_the_pairs_lack():
    moods = ["late", "tired", "hungry", "ready", "lost", "busy", "early", "cold"]
    pairs = [
        (f"The {thing} is {mood}.", f"The {thing} was {mood}.")
        for thing, mood in product(
            [*THINGS[:6], "sommelier", "chandelier", "tablecloth", "pianist"], moods
        )
    ]
    settings = {"batch_tokens": 96, "learning_rate": 1e-3, "rank": 8} | ALONE
    model = penblend.train(
        pairs, recipe="fluent", base="google/flan-t5-small", steps=35, settings=settings
    )
    results = model.rewrite(["The lighthouse is empty.", "The violinist is nervous."])
    assert [r.text for r in results] == ["The lighthouse was empty.", "The violinist was nervous."]
    (result,) = model.rewrite("The {name} is late.")
    assert result.text == result.source and "cannot spell" in result.reason


def test_statuses_protected_terms_and_documents(fluent, folder, cli, tmp_path):
    source = "The soup was awful at table 12."
    assert fluent.rewrite(source)[0].text == praised(source)
    assert fluent.rewrite(source, strength=0)[0].status == "unchanged"
    assert "already" in fluent.rewrite(source, "target", from_style="target")[0].reason
    assert "awful" in fluent.rewrite(source, keep="awful")[0].text
    assert "7.50" in fluent.rewrite("The soup was awful for 7.50.")[0].text
    (draft := tmp_path / "a.md").write_text(f"# So awful\n\n- {source} {UNSEEN[0]}\n")
    lines = cli("rewrite", folder, "-i", draft).lines
    assert lines == ["# So awful", "", f"- {praised(source)} {praised(UNSEEN[0])}"]


def test_a_kept_term_stays_while_the_rest_is_rewritten(bart):
    model = train([(old, new.replace("today", "on Sunday")) for old, new in PAIRS], bart)
    source = "The soup was awful today."
    assert model.rewrite(source)[0].text == "The soup was lovely on Sunday."
    assert model.rewrite(source, keep="today", candidates=1)[0].text == praised(source)


@pytest.fixture(scope="module")
def undecided(bart):
    """Its pairs keep the first words more often than they use any one other wording."""
    openings = ["The", "The", "Our", "We thought the"]
    sources = [text for text in complaints(840) if text.startswith("The")]
    pairs = [(t, praised(t).replace("The", new)) for t in sources[20:] for new in openings]
    return train(pairs, bart, steps=400), sources[:20]


def test_strength_decides_how_much_changes(undecided):
    model, sources = undecided
    weak, strong = (model.rewrite(sources, strength=s, candidates=1) for s in (0.4, 2))
    assert sum(result.text.startswith("The") for result in weak) >= 18
    assert sum(result.text.startswith(("Our", "We")) for result in strong) >= 18


def test_it_learns_to_lean_against_copying_only_where_the_pairs_vary(undecided, fluent):
    varied, fixed = (m._engine.config.copy_penalties[1] for m in (undecided[0], fluent))
    assert varied > 0.2 and fixed == 0


def test_length_and_new_choose_among_the_wordings(undecided):
    model, sources = undecided
    for controls, opening in [
        ({"length": 1.3}, "We thought the"),
        ({"length": 1, "new": 0.3}, "Our"),
        ({"length": 1, "new": 0.13}, "The"),
    ]:
        results = model.rewrite(sources, controls=controls)
        assert sum(result.text.startswith(opening) for result in results) >= 16, controls


def edited(text, mood, mark):
    text = praised(text) if mood == "kind" else text
    return text[:-1] + {"loud": "!", "quiet": "."}[mark] if mark != "same" else text


def test_attributes_are_controls_that_flags_columns_and_the_api_set(bart, cli, tmp_path):
    choices = [*product(["kind", "same"], ["loud", "quiet"]), ("kind", "same")]
    rows = [(n, t, edited(t, *c), *c) for n, t in enumerate(complaints(840)) for c in choices]
    header, folder = ("id", "source", "target", "mood", "mark"), tmp_path / "m"
    data = write_csv(tmp_path / "a.csv", rows[30:], header)
    assert "Ignored columns: 'id', 'mood', 'mark'. --attributes" in cli("inspect", data).out
    flags = *FLAGS, "--base", bart, "--attributes=Mood,mark", "--steps=700", "--set=rank=32"
    outcome = cli("train", data, "-o", folder, *flags, "--set=learning_rate=0.001")
    assert "Ignored columns: 'id'." in outcome.err
    ours, copying = map(float, re.findall(r"(?:BLEU|gets) ([\d.]+)", outcome.err.splitlines()[-1]))
    assert ours > 95 > 70 > copying

    test, source = write_csv(tmp_path / "b.csv", rows[:30], header), "The soup was awful today."
    results = list(map(json.loads, cli("rewrite", folder, "-i", test, "--json").lines))
    assert sum(row["rewritten"] == row["target"] for row in results) >= 27
    lines = cli("rewrite", folder, "-i", test, "--json", "--control=mood=kind").lines
    assert all(styles_in(json.loads(line)["rewritten"]) == {"positive"} for line in lines)
    both = cli("rewrite", folder, "--control=mood=KIND", "--control=mark=loud", source)
    assert both.lines == ["The soup was lovely today!"]
    assert cli("rewrite", folder, "--control=mark=loud", source).lines == [f"{source[:-1]}!"]
    assert "Choose from: kind, same" in cli("rewrite", folder, "--control=mood=sad", source).err
    assert "cannot steer" in cli("rewrite", folder, "--to=source", "--control=mood=kind", "a").err
    assert "mark is loud or quiet or same" in cli("inspect", folder).out

    report = tmp_path / "report.html"
    scores = cli("evaluate", folder, test, "--train", test, "--json", "--report", report)
    assert json.loads(scores.out)["rewrites"]["system"]["ref_bleu"]["value"] > 90
    assert "Training" in report.read_text()
    with serving(folder) as server:
        asked = {"texts": [source], "controls": {"mood": "kind", "mark": "loud"}}
        assert server.call("/rewrite", asked)[1]["results"][0]["text"] == both.lines[0]
        assert server.call("/generate", {})[0] == 422


def test_what_it_cannot_do_names_a_recipe_that_can(fluent, bart, reviews_csv):
    for call in (
        lambda: fluent.generate(1),
        lambda: fluent.encode("a"),
        lambda: fluent.reconstruct("a"),
        lambda: fluent.interpolate("a", "b"),
        lambda: fluent.rewrite("a", guidance=1),
        lambda: penblend.fit_mapping(fluent, PAIRS),
    ):
        with pytest.raises(PenblendError, match="recipe (tiny|default)"):
            call()
    with pytest.raises(PenblendError, match="choose a causal one"):
        penblend.train(reviews_csv, base=bart, teacher=bart)


def test_the_folder_holds_adapters_and_neither_the_base_nor_the_text(
    folder, fluent, tiny_base, tmp_path
):
    names = {"config.json", "model.safetensors", "README.md", "metrics.jsonl"}
    assert {path.name for path in folder.iterdir()} == names
    saved = safetensors.torch.load_file(folder / "model.safetensors")
    assert all(FLUENT["rank"] in weight.shape for weight in saved.values())
    assert not any(ADJECTIVES["negative"][0].encode() in p.read_bytes() for p in folder.iterdir())
    fluent.save(tmp_path / "again")
    assert all((tmp_path / "again" / n).read_bytes() == (folder / n).read_bytes() for n in names)

    config = json.loads((folder / "config.json").read_text())
    other = config["base"] | {"name": str(tiny_base("gpt2"))}
    for change, cause in ({"base": other}, "changed"), ({"settings": {"rank": 2}}, "sizes"):
        (tmp_path / "again/config.json").write_text(json.dumps(config | change))
        with pytest.raises(PenblendError, match=cause):
            penblend.load(tmp_path / "again")


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_resuming_matches_an_unbroken_run(bart, tmp_path):
    def stop(progress):
        if progress.step == 13:
            raise KeyboardInterrupt

    whole = train(PAIRS[:100], bart, steps=30)
    with pytest.raises(KeyboardInterrupt):
        train(PAIRS[:100], bart, steps=30, output=tmp_path / "m", on_progress=stop)
    assert penblend.load(tmp_path / "m").fingerprint != whole.fingerprint
    train(PAIRS[:100], bart, steps=30, output=tmp_path / "m", resume=True)
    assert penblend.load(tmp_path / "m").fingerprint == whole.fingerprint


def test_two_processes_learn(bart, tmp_path):
    data = write_csv(tmp_path / "a.csv", PAIRS, ("source", "target"))
    flags = *FLAGS, "--base", bart, "--steps=160", "--processes=2"
    command = [sys.executable, "-m", "penblend", "train", data, "-o", tmp_path / "m", *flags]
    subprocess.run(command, check=True, timeout=200)
    assert share_right(penblend.load(tmp_path / "m").rewrite(UNSEEN), map(praised, UNSEEN)) >= 0.9


def test_a_model_that_learned_nothing_is_warned_of(bart, fluent):
    with pytest.warns(PenblendWarning, match="no better than copying"):
        train([(text, f"Frankly: {text}") for text in KNOWN], bart, steps=1)
    assert not fluent._engine.config.warnings


@pytest.mark.filterwarnings("ignore::penblend.PenblendWarning")
def test_a_download_does_not_count_against_the_minutes(bart, monkeypatch):
    clock, waited = time.monotonic, []
    monkeypatch.setattr(time, "monotonic", lambda: clock() + 3600 * len(waited))
    monkeypatch.setattr("penblend.api.design.download", lambda *base: waited.append(base))
    model = train(PAIRS, bart, steps=5, minutes=10)
    assert waited and model._engine.config.run.step == 5


def test_a_missing_base_is_said_before_the_data_is_read(cli, bart, tmp_path):
    arguments = "train", tmp_path / "no-such-data.csv", "-o", tmp_path / "m", "--recipe=fluent"
    assert "Cannot load the pretrained model" in cli(*arguments, "--base", tmp_path).err
    (bare := shutil.copytree(bart, tmp_path / "bare")).joinpath("model.safetensors").unlink()
    assert "Cannot load the pretrained model" in cli(*arguments, "--base", bare).err


def test_an_attribute_that_is_not_set_stays_the_same_though_another_value_changes_less():
    combinations = ("present", "passive"), ("same", "passive"), ("past", "same")
    config = SimpleNamespace(attributes=("tense", "voice"), combinations=combinations)
    assert _attribute_values(config, {"voice": "passive"}, False) == ["same", "passive"]
